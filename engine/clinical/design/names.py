"""What a column's name suggests about its part in the design. Values count first, and the user confirms."""

import re

from engine.table.names import NamePattern, phrases

_PAST = r"prior|previous|prev|past|history|hx|baseline|bl|pre|preop|before|ever|last \d+|dose|onset|predicted|risk"
_PAST += r"|expected|estimated|planned|since|at (?:admission|entry|enrol\w+|randomi\w+)"
_LOOK_ALIKES = (
    r"cell death|dead ?space|(?:heart rate|hr) recovery|life events?|event (?:name|id|label)|acuity|iop"
    r"|expired (?:co2?|air)|cured meat|ratio|(?:diabet\w+|dm) complications?"
    r"|time to (?:hospital|arrival|presentation|admission|peak|door)"
)
_RELATIVES = "family|mother|father|parents?|siblings?"
_EVENT = (
    r"died|deaths?|dead|deceased|dod|mort(?:ality)?|expired?|surv(?:ival|ived?|ivor)?|alive|events?|verstorben|décès"
    r"|cens(?:or(?:ed|ing)?)?|relapsed?|recur(?:rence|red)?|progress(?:ion|ed)|re ?admi(?:t|tted|ssions?)|смерть"
    r"|rehospitali[sz]\w+|macc?e|^os|pfs|dfs|rfs|efs|graft (?:failure|loss)"
    r"|(?:death|mort(?:ality)?|died|dead|readmit|surv)\d+\w*"
    r"|cnsr|exitus|fatal|dthdt|dthfl|dth|tod|überleben|rezidiv|muerte|fallecido|óbito|рецидив|летальн\w+|hospdead|^rip"
)
_AFTERWARDS = (
    r"outcomes?\d?|end ?points?|complications?|^respon(?:se|der|ded)$|(?:treatment|clinical|tumou?r|best) response"
    r"|remission|cured?|recover(?:y|ed)|healed|success|treatment failure|rejection|re ?operation|re ?intervention"
    r"|s?ae|adverse|toxicity|los|(?:length|duration) of (?:\w+ )?stay|(?:hospital|icu) (?:stay|days)|исход"
    r"|(?:ventilator|free) days|discharged|discharge (?:destination|status|to|location)|(?:at|on) discharge|disposition"
    r"|post ?op\w*|post (?:treatment|surgery)|follow ?up|(?<!5 )fu|f up?|fu ?time|fu ?stat|surv ?time|vital status"
    r"|(?:time|days|months|years) to|^improve(?:d|ment)$|^(?:failure|failed|result of treatment)$|tt[pfe]|dss|css|orr"
    r"|gos ?e?|glasgow outcome|clavien\w*|anastomotic leak|ssi|surgical site infection|re ?bleed\w*|re ?intubat\w+"
    r"|re ?infarct\w*|restenosis|^revis(?:ion|ed)$|incident|subsequent|during (?:\w+ )?(?:stay|admission)"
    r"|in ?hospital \w+"
    r"|drop(?:ped)? ?out|withdr[ae]w\w*|after (?:treatment|surgery|therapy|discharge)|pod ?\d+\w*|pacu\w*|t ?stop"
    r"|(?:cr|rl|tx|rfs|pfs|os|dfs)time|(?:icu|hosp) ?los|days in (?:hospital|icu)|ausgang|осложнени[ея]"
)
# As in stroke_30d or 90-day mRS. Not hours, for the sake of 24-hour urine, nor a walk of 6 m.
_SPAN = r"(?:\d{1,3}|one|five|ten|thirty|ninety) ?(?:d|days?|w|wks?|weeks?|m|mos?|months?|y|yrs?|years?)"
_NOT_LATER = r"age|aged|over|under|than|walk|for|echo|per|vit|vitamin|beta ?2 ?m|gait|last|gestation\w*"
# Nor the first three days, whose values often are the baseline of a stay.
_DAY = r"(?:d|day ?|wk ?|week ?|month ?)(?:[4-9]|[1-9]\d+)"
_LATER = rf"^(?!.*\b(?:{_NOT_LATER})\b).*?(?:[^\W\d]{{3}} ?{_SPAN}$|[^\W\d] (?:{_SPAN}|{_DAY})$|^(?:{_SPAN}|{_DAY}) \w)"


class DesignHint(NamePattern):
    RECORD = phrases("record|row|case|visit|sample")
    VISIT = phrases(
        "visits?|visite|besuch|визит|wave|occasion|session|cycle|period|instance|event name|time ?point|time|date"
        "|days?|weeks?|wk|months?|years?|hours?"
    )
    FIXED = phrases("sex|gender|race|ethnicity|birth|dob|born|baseline|at (?:entry|diagnosis|onset)|blood group|пол")
    PAST = phrases(f"{_PAST}|{_RELATIVES}")
    EVENT = phrases(_EVENT)
    STATUS = re.compile(r"^(?:(?:vital|surv\w*|life|fu|follow ?up|final|last|[a-z]{1,2}s|p) ?)?stat(?:us)?$|^delta$")
    OUTCOME = re.compile(
        rf"^(?!.*\b(?:{_PAST}|{_RELATIVES}|{_LOOK_ALIKES})\b)(?:.*\b(?:{_EVENT}|{_AFTERWARDS})\b|{_LATER})"
    )
    FOLLOW_UP = phrases(
        r"\w{0,5}time\d?|t|tt[ef]|ttr|days?|weeks?|months?|mos?|years?|yrs?|fu|follow ?up|surv\w*"
        r"|os|pfs|dfs|rfs|efs|duration|f up?|mths?|wks?"
    )
    NEUTRAL = phrases(r"in|of|to|at|risk|total|study|obs\w*|up|follow(?:ed)?|last|end|since|from|entry|event")
    CENSORING = phrases(r"cens\w*|cnsr")
    CENSORED = phrases("censor(?:ed|ing)?|cnsr")
    TIME_TO = re.compile(r"^(?:time|days|weeks|months|years|t) (?:to|until) (?:first )?")
    AGE = phrases("age")
    SURVIVOR = phrases("alive|survived?|survivor|free")
    LAST_SEEN = phrases(r"last|follow ?up|fu|f up?|lfu|censor\w*|end|exit|seen")
    ENTRY = phrases(r"surgery|operation|op|diagnosis|dx|entry|enrol\w*|random\w*|start|index|baseline|inclusion")
    BIRTH = phrases("birth|dob|born|birthdate")
    TREATMENT = phrases(
        r"^(?:(?:study|trial|assigned|allocated|randomi[sz]ed|random) )?"
        r"(?:arm|treatment|treat|treated|trt|tx|rx|allocation|intervention|therapy|regimen|randomi[sz]ation|лечение)"
        r"(?: (?:arm|group|code|assigned|allocation))?$|^(?:randomi[sz]ed|allocated|assigned) (?:group|to)$"
    )
    CENTRE = phrases(
        r"^(?:(?:study|trial|recruiting|treating) )?"
        r"(?:cent(?:er|re)|site|clinic|hosp(?:ital)?|provider|inst|institution|practice|cluster|zentrum|центр)"
        r"(?: ?(?:id|no|nr|number|code|name))?$|^redcap data access group$"
    )
