"""What the sweep times. It names the window's steps without importing them, so that its reader stays small."""

import shlex
from typing import NamedTuple

CASES, VISITS = "cases.csv", "visits.csv"
FACTORS = ("Treatment", "Age", "Sex", "Creatinine (mg/dL)", "Pressure 1")  # of the model


class Feature(NamedTuple):
    table: str  # the file that the window has open
    steps: str  # "module:function" in `steps`; it takes the `Driver`
    commands: dict[str, str] = {}  # noqa: RUF012  # by title, the arguments
    most_rows: float = float("inf")
    most_columns: float = float("inf")

    def suits(self, size):
        return size[0] <= self.most_rows and size[1] <= self.most_columns


# In this order: those that need the first suggestions come before those that outdate them, and an aid before its use.
FEATURES = {
    "open": Feature(CASES, "", {"inspect": "inspect cases.csv"}),
    "explain": Feature(CASES, "filling:explain"),
    "accept": Feature(CASES, "filling:accept", {"fill": "fill cases.csv -o out.csv"}),
    "export": Feature(CASES, "files:export"),
    "gaps": Feature(CASES, "panels:gaps"),
    "compactness": Feature(
        CASES, "panels:key_findings", {"compactness": "compactness cases.csv --diagnosis Diagnosis"}
    ),
    "check": Feature(CASES, "panels:accuracy", {"check": "check cases.csv"}),
    "suspects": Feature(CASES, "panels:slips"),
    "imputation": Feature(CASES, "filling:imputation", {"fill --draws 5": "fill cases.csv -o out.csv --draws 5"}),
    "report": Feature(CASES, "files:report", {"report": "report cases.csv -o out.pdf"}),
    "diagnose": Feature(CASES, "diagnosis:work_up", {"diagnose": "diagnose cases.csv --patients new.csv -o out.csv"}),
    "validate": Feature(CASES, "diagnosis:validate", {"validate": "validate cases.csv --patients other.csv"}),
    "score": Feature(
        CASES,
        "diagnosis:score",
        {"diagnose --method score": "diagnose two.csv --patients new.csv -o out.csv --method score"},
    ),
    "fewest": Feature(CASES, "diagnosis:fewest"),
    "recommend": Feature(
        CASES, "recommendation:rank", {"recommend": "recommend items.csv history.csv --person person_1"}
    ),
    "live": Feature(CASES, "grid:live_row"),
    "grid": Feature(CASES, "grid:grid"),
    "cancel": Feature(CASES, "filling:cancel"),
    "wanga": Feature(CASES, "filling:wanga", {"fill --method wanga": "fill cases.csv -o out.csv --method wanga"}),
    "consecutive": Feature(CASES, "filling:consecutive", most_rows=100_000),
    "project": Feature(CASES, "files:project"),
    "password": Feature(CASES, "files:password"),
    "aid": Feature(
        CASES,
        "diagnosis:aid",
        {
            "aid": "aid cases.csv -o out.lacuna-aid",
            "diagnose AID": "diagnose out.lacuna-aid --patients new.csv -o out.csv",
        },
    ),
    "xlsx": Feature(CASES, "files:workbook", {"inspect FILE.xlsx": "inspect cases.xlsx"}),
    "peers": Feature(CASES, "peers:time_peers"),
    "visits": Feature(VISITS, "filling:visits", {"fill VISITS": "fill visits.csv -o out.csv"}),
    "about": Feature(VISITS, "about:answer", {"inspect VISITS": "inspect visits.csv"}),
    "patient": Feature(VISITS, "panels:patient"),
    "typing": Feature(VISITS, "grid:typing_in_visits"),
    "units": Feature(VISITS, "building:units"),
    "calculators": Feature(VISITS, "building:calculators"),
    "join": Feature(VISITS, "building:join", {"join": "join visits.csv laboratory.csv -o out.csv"}),
    "append": Feature(VISITS, "building:append_and_merge"),
    "reshape": Feature(VISITS, "building:reshape", most_columns=140),
    "recode": Feature(VISITS, "building:recode"),
    "share": Feature(VISITS, "files:share", {"share": "share visits.csv -o out.csv"}),
    "update": Feature(VISITS, "files:update", {"update": "update visits.csv newer.csv -o out.csv"}),
    "describe": Feature(VISITS, "study:describe", {"describe": "describe visits.csv -o out.docx"}),
    "treatments": Feature(
        VISITS,
        "study:treatments",
        {"compare": "compare visits.csv --treatment Treatment --outcome Died --time 'Follow-up (days)'"},
    ),
    "model": Feature(
        VISITS,
        "study:model_and_paper",
        {"model": f"model visits.csv --outcome Died --time 'Follow-up (days)' --terms {shlex.join(FACTORS)}"},
    ),
    "pivot": Feature(VISITS, "building:pivot"),
}
