"""What may leave Lacuna: a column or level that is shown to be harmless, or that the user ticked.

Whatever others will see (a copy, a document, a picture, a model) is made from `disclosed(table)`.
"""

from engine.clinical.disclosure.columns import FEWEST_PATIENTS, OTHER, ColumnVerdict, Concern
from engine.clinical.disclosure.decision import Choices, Disclosure, HarmlessWords, disclose, disclosed, vouched_words

__all__ = [
    "FEWEST_PATIENTS",
    "OTHER",
    "Choices",
    "ColumnVerdict",
    "Concern",
    "Disclosure",
    "HarmlessWords",
    "disclose",
    "disclosed",
    "vouched_words",
]
