"""Words that are known to be no name, and words that are known to be one. Most words are in neither list."""

import re

from engine.table.names import NamePattern, phrases


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PLAIN_WORDS = _words(
    """
    yes no not non none nil nan true false other others unknown known unsure done missing refused applicable all any
    both neither never former ever past current now new old same present absent positive negative pos neg normal
    of in on at to the and or with without by for from per than only after before pre post under over above below
    male female man woman men women boy girl baby infant child adult youth teen senior junior mother father parent
    twin spouse partner self family friend alone single married widow widower divorced human people patient patients
    low lower high higher medium middle mid mild moderate severe very slight small large big little few many much more
    less most some half full part partial total complete heavy light weak strong poor fair good bad best better worse
    well ill sick healthy early late short long tall thin thick lean fat obese overweight underweight average trace
    left right upper inner outer front back top bottom side up down flat north south east west central urban rural
    city town suburb home house away indoor outdoor inside outside public private state free paid work job retired
    first second third fourth fifth last next one two three four five six seven eight nine ten zero once twice double
    always often sometimes seldom agree disagree neutral excellent stable acute chronic benign clear cloudy dry wet
    hot cold warm soft hard firm smooth rough sharp dull slow fast rapid open closed on off start end stop pass fail
    alive dead died death lost cure relapse event censor success failure response responder baseline follow followup
    control case placebo sham active drug dose test trial study group arm standard usual care treat therapy diet
    visit week weeks month months year years day days hour hours night morning evening weekend weekday time age
    monday tuesday wednesday thursday friday saturday sunday january february march april may june july august
    september october november december spring summer autumn fall winter daily weekly monthly
    white black asian african american caucasian hispanic latino european indian chinese native pacific arab mixed
    red green blue yellow orange brown grey gray pink purple pale dark straw amber blond
    school college university degree graduate primary secondary tertiary student nurse doctor staff manual office
    category unnamed malignant premalignant metastatic invasive suspect suspicious pathologic healthy juvenile multiple
    change withdraw withdrawn withdrew bed beds minority majority resistant sensitive
    type class grade stage level score phase site centre center ward unit clinic hospital inpatient outpatient
    emergency elective urgent routine icu theatre surgery medicine surgical medical transfer discharge admit
    smoker smoke smokes ex alcohol tobacco beer wine milk water food meat fish fruit salt sugar coffee tea exercise
    head neck face eye ear nose mouth throat tongue tooth chest breast heart lung liver kidney brain bone skin blood
    urine stool sputum serum plasma marrow bowel colon rectum stomach bladder prostate ovary uterus cervix pancreas
    thyroid spleen nerve muscle joint spine hip knee leg foot ankle hand wrist elbow shoulder abdomen pelvis flank
    trunk limb node nodes vein artery valve vessel cell cells tissue neoplasm mental digestive gland duct
    gallbladder appendix quadrant
    disease disorder syndrome palsy cancer tumour tumor ulcer cyst stone stones colic pain ache fever cough cold flu
    rash itch nausea vomiting diarrhoea diarrhea fatigue stroke shock sepsis asthma angina gout acne eczema migraine
    diabetes epilepsy anxiety injury trauma wound burn fracture bleed haemorrhage hemorrhage infarct arrest block
    attack defect mass lump polyp abscess hernia reflux virus covid influenza measles malaria lupus dengue typhoid
    cholera delirium coma seizure oedema edema jaundice ascites murmur wheeze sinus rhythm wave risk sign symptom
    aspirin insulin heparin warfarin metformin steroid statin vaccine oxygen saline vitamin iron chemo radio laser
    renal nasal anal viral fungal focal local distal basal fatal fetal mental dental rectal vaginal lateral cerebral
    stent bypass graft transplant repair scan biopsy tablet oral wild mutant gene small squamous adeno
    treatment placement movement improvement management assessment employment employed unemployed illness weakness
    tenderness pregnant healed relapsed censored recovered separated cured vaccinated smoking drinking eating feeding
    bleeding walking living training screening monitoring nursing working waiting swelling wheezing radiating
    typical atypical anginal fixed diffuse specific epigastric gastric cardiac thoracic pelvic pleural pulmonary
    hispanic islander abnormal borderline equivocal elevated reduced absent upsloping downsloping obstruction
    allergic toxic septic ischaemic ischemic haemorrhagic hemorrhagic systolic diastolic systemic metabolic generic
    nonsmoker quit smoked drinker abstainer widowed cohabiting sedentary vigorous rarely occasionally mostly
    somewhat strongly dont don't don’t know sure yet least equal greater older younger elderly preterm term
    data table sheet file export cohort sample samples results register registry audit synthetic copy final untitled
    csv tsv txt xlsx xls ods sav dta lacuna
    ja nein oui si sí да нет männlich weiblich mann frau homme femme hombre mujer masculin féminin masculino femenino
    мужской женский муж жен positiv negativ leicht mittel schwer links rechts keine unbekannt gesund krank
    """
)
# Plain words that show nothing about the other levels of their column: they fill any list, or are surnames too.
FILLERS = _words("other others unknown none missing no not")
PLAIN_SURNAMES = _words(
    "white black brown green gray grey stone ward young long short little small north south east west day may march "
    "april june august winter summer sharp strong best hand head house church child man fish salt block bone"
)
# Endings of clinical terms, drugs and English adjectives, which hardly any name has.
PLAIN_ENDING = re.compile(
    r"\w{3,}(?:itis|osis|asis|ysis|a?emia|pathy|plasia|trophy|algia|penia|uria|pno?ea|cardia|plegia|phagia|phrenia"
    r"|monia|mentia|pepsia|thmia|noma|coma|phoma|loma|toma|[eo]c?tomy|stomy|plasty|scopy|graphy|therapy|ology|ism"
    r"|thyroid|cillin|mycin|cycline|azole|oxacin|statin|pril|sartan|olol|dipine|[iu]mab|tinib|platin|taxel|sone|olone"
    r"|tion|sion|[cdlmnstv]ity|ancy|ency|[st]ive|ious|eous|[lmnr]ous|ical|[nrt]ial|inal|onal|ular|[aeo]tic|emic|genic"
    r"|[it]able|[rs]ible|atory|[nt]ary|ated|[iy][sz]ed|[ct]ted|ssed|osed|rmed|[io]ved|ased|uced)s?"
)
# In capitals. Others may be initials, or short surnames.
ABBREVIATIONS = _words(
    """
    na nd nk nr unk qns ok am pm mg ml kg mm cm iv im sc po od bd tds prn vs us usa uk eu bmi bp hr ecg ekg ct mri pet
    lv rv st af mi acs chf cabg pci stemi nstemi lbbb rbbb lvh nyha asa ecog tnm who copd ards ckd aki uti dvt pe tia
    cva dm htn hiv hbv hcv hpv cmv tb aids mrsa ibd ibs gi ent aml cml cll nhl nsclc sclc hcc dcis her er pr cr sd pd
    ab rh ace acei arb ppi ssri nsaid cbt rt gp ed hdu itu hdl ldl crp
    """
)
GIVEN_NAMES = _words(
    """
    aaron adam ahmed aisha alan albert alex alexander ali alice amanda amir amy ana andrea andrew angela ann anna anne
    anthony antonio arthur barbara ben benjamin beth betty bill bob brian carl carlos carmen carol caroline catherine
    charles charlotte chloe chris christine christopher claire clara daniel david deborah dennis diana diane dmitri
    donald donna dorothy edward elena elizabeth ella emily emma eric eva eve fatima fiona francesco frank fred gary
    george giovanni giuseppe grace hannah hans harry hassan heather helen henry ian ibrahim igor ingrid irina isabel
    ivan jack jacob james jane janet jason jean jennifer jessica jim joan joe john jonathan jose josé joseph joshua
    juan judith julia julie karen karl kate katherine keith kenneth kevin klaus lars laura leo liam linda lisa louise
    luca lucy luis luke margaret maria marie mario mark marta martha martin mary matthew mehmet michael michelle
    miguel mike mohamed mohammed muhammad nancy natalia nicholas nicole nina noah olga oliver olivia omar oscar pablo
    patricia patrick paul pedro peter philip pierre priya rachel raj ravi rebecca richard robert roger rosa ruth ryan
    sam samuel sandra sara sarah scott sergei sharon simon sofia sophie stefan stephen steve steven sue susan sven
    thomas tim timothy tom tony ursula victor victoria walter wei william wolfgang yuki yusuf zoe
    александр алексей андрей анна владимир дмитрий елена иван ирина мария михаил наталья ольга сергей татьяна
    """
)
SURNAMES = _words(
    """
    adams allen bailey baker becker bell campbell carter chan chen clark clarke cohen cook cooper davies davis dubois
    edwards evans fischer garcia gupta hall harris hill hughes jones kaur kelly khan kim king kumar lee lewis li lin
    liu lopez meyer miller mitchell moore morgan morris muller müller murphy nguyen novak okafor parker patel phillips
    reed roberts rossi sato schmidt schneider shah sharma silva singh smith stewart suzuki tanaka taylor turner wagner
    walker wang weber williams wong wood wright wu yang young zhang
    """
)
SURNAME_FORM = re.compile(
    r"(?:mc|o['’]|fitz)\w{3,}|\w{3,}(?:[^aeiou]son|sen|[qk]vist|str[oö]m|berg|stein|mann|sk[iy]|ska|wicz|ović|enko"
    r"|escu|poulos|o[gğ]lu|[eo]va?|[eo]ff|[dgnrl]u?ez|ов|ова|ев|ева|енко|ский)"
)


class PrivacyHint(NamePattern):
    """What a column's name or label suggests."""

    PERSON = phrases(
        r"\w*names?|nom|nombre|nome|naam|initials|mother|father|parent|spouse|wife|husband|partner|child|son|daughter"
        r"|kin|nok|relative|guardian|carer|caregiver|contact|informant|donor|patient|pt|client|who|by|signature"
        r"|doctor|dr|physician|consultant|surgeon|gp|pcp|clinician|attending|resident|registrar|nurse|midwife|provider"
        r"|\w+(?:ologist|iatrist|thetist|therapist|ician)|therapist|operator|assistant|referrer|examiner|assessor"
        r"|rater|reader|observer|interviewer|investigator|author|user|owner|staff|team|firm|\w*arzt|operateur|mutter"
        r"|vater|médecin|medecin|médico|medico|chirurgien|врач|хирург|фио"
    )
    PLACE = phrases(
        "town|city|village|suburb|county|district|borough|municipality|neighbou?rhood|birthplace|employer|workplace"
        "|wohnort|ort|ville|ciudad|город"
    )
    POSITION = phrases("lat|latitude|lon|lng|longitude|gps|easting|northing|plz|cep")
    NUMBERING = phrases(
        r"(?:no|nr|num|number|\w*nummer|numero|número|numéro|номер|#|№)$|^(?:nr|no) (?:dossier|patient)"
        r"|id|ids|code|ref|key|record|chart|file|folder|mrn|urn?|nhs|nhi|chi|ssn|medicare|medicaid|passport|licen[cs]e"
        r"|account|policy|serial|mobile|^cell$|fax|pager|bleep|pin|bed|room"
    )
    BIRTH = phrases(
        r"dob|d o b|yob|born|birth ?(?:date|day|year|yr|dt)|(?:date|day|year) (?:of )?birth|^birth$|b ?date|brthdtc?"
        r"|geb|geburts(?:datum|tag|jahr)|geboren|naissance|nacimiento|nascita|рождения"
    )
    AGE = phrases(r"age\d?|age(?:yrs?|years?|dx)|alter|âge|edad|idade|età|leeftijd|возраст|years old")
    LARGE_AMOUNT = phrases(
        r"platelets?|plt|thrombo\w*|wbc|rbc|\w+cytes?|\w+phils?|cells|count|load|vl|copies|rna|dna|titre|titer|cfu"
        r"|ck|cpk|ferritin|\w*hcg|afp|\w*bnp|troponin|dimer|ldh|alk ?phos|alp|amylase|lipase|weight|bwt|wt|mass|volume"
        r"|area|dose|energy|calories|steps|distance|time|\w+time|days|minutes|seconds|age|duration|survival"
        r"|costs?|charges?|price|income|salary|wages?|earnings|expenditure|amount|total|population|pop"
    )
    CLINICAL_KIND = phrases(
        r"diagnos\w+|dx|disease|condition|indication|cause|symptoms?|complaint|finding|histology|pathology|organism"
        r"|drugs?|medication|antibiotic|agent|regimen|treatment|therapy|procedure|operation|surgery|technique|method"
        r"|device|type|subtype|class|stage|grade|status|result|outcome|response|species|genotype|test|analyte|form"
        r"|sex|gender|race|ethnic\w*|religion|language|country|nationality|marital|education|occupation|insurance"
    )
    DEMOGRAPHIC = phrases(
        r"sex|gender|male|female|geschlecht|sexe|sexo|пол|race|ethnic\w*|marital|married|occupation|job|education"
        "|religion|language|country|nationality|region|town|city|county"
    )
