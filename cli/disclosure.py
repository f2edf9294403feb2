"""What the commands share whose output others will see."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from engine.clinical.disclosure import Choices, Disclosure, HarmlessWords, vouched_words
from engine.table import Role, Table
from engine.table.parsing import key_of


def add_disclosure_options(parser: ArgumentParser) -> None:
    for option, meaning in (("--keep", "let these columns leave as recorded"), ("--leave-out", "leave these out too")):
        parser.add_argument(option, nargs="+", action="extend", default=[], metavar="COL", help=meaning)
    meaning = "categories that name nobody, and so may leave"
    parser.add_argument("--harmless", nargs="+", action="extend", default=[], metavar="WORD", help=meaning)


def choices_of(table: Table, args: Namespace) -> Choices:
    kept, left_out = (frozenset(table.named(name).id for name in names) for names in (args.keep, args.leave_out))
    words = vouched_and_listed(table, Role.TREATMENT, args.harmless)
    if getattr(args, "diagnosis", None) or args.columns:
        words = vouched_and_listed(table, Role.DIAGNOSIS, words)
    return Choices(kept, left_out, words)


def vouched_and_listed(table: Table, role: Role, given: Iterable[str] = ()) -> frozenset[str]:
    """The table's harmless words, those given, and those of the columns that were named for this role."""
    harmless = HarmlessWords.of(table).words.union(map(key_of, given))
    return with_words_listed(harmless, vouched_words(table, role), f"as you named their column as the {role}")


def with_words_listed(harmless: frozenset[str], words: Iterable[str], reason: str) -> frozenset[str]:
    """For words that leave although the user did not give each one."""
    if new := [word for word in words if key_of(word) not in harmless]:
        quoted = ", ".join(f"“{word}”" for word in new)
        print(f"These unknown words leave, {reason}. Check that they name nobody: {quoted}.", file=sys.stderr)
    return harmless.union(map(key_of, new))


def print_changes(disclosure: Disclosure) -> None:
    """A line for each analysed column that was changed unasked; on standard error if it or a word was left out."""
    chosen = disclosure.choices.as_recorded | disclosure.choices.left_out
    for column in disclosure.source.columns:
        if column.spec.role.is_studied and column.id not in chosen and (change := disclosure.change(column.id)):
            if held := disclosure.held(column.id):
                aliases = ", ".join(f"“{word}” ({alias})" for word, alias in held.items())
                print(
                    f"Held back in “{column.name}”: {aliases}. Give the words that name nobody after --harmless.",
                    file=sys.stderr,
                )
            what, stream = ("changed", sys.stdout) if disclosure.leaves(column.id) else ("left out", sys.stderr)
            print(f"“{column.name}” is {what}. {change}. Name it after --keep to have it as recorded.", file=stream)
