"""lacuna aid"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from cli.common import add_table_options, load_table, print_assumptions, refuse_overwriting, terminal_progress
from cli.disclosure import add_disclosure_options, choices_of, print_changes, with_words_listed
from engine.clinical.disclosure import disclose
from engine.diagnosis.aid import Card
from engine.diagnosis.aid.file import write_aid
from engine.diagnosis.aid.making import left_out_note, make_aid
from engine.diagnosis.aid.words import needed_words
from engine.diagnosis.cases import past_cases
from engine.errors import LacunaError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("cases", type=Path, metavar="CASES", help="the past cases")
    parser.add_argument("--diagnosis", metavar="COL", help="default: the column that is recognised as the diagnosis")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help="a name ending in .lacuna-aid")
    card = {"title": "its name", "source": "whose data", "period": "when they were seen", "population": "for whom"}
    for field, meaning in card.items():
        parser.add_argument(f"--{field}", default="", metavar="TEXT", help=f"on the aid's card: {meaning}")
    add_disclosure_options(parser)
    add_table_options(parser)


def run(args: Namespace) -> None:
    refuse_overwriting([args.output], [args.cases, args.columns])
    table = load_table(args.cases, args)
    if table.diagnosis is None:
        raise LacunaError("Name the column that holds the diagnosis with --diagnosis.")
    with terminal_progress() as progress:
        disclosure = disclose(table, progress.part(0, 0.1)).choosing(choices_of(table, args))
        needed = sorted(needed_words(past_cases(table), disclosure)) if disclosure.words_note() else []
        words = with_words_listed(disclosure.harmless, needed, "as the aid needs them (or see --leave-out)")
        disclosure = disclosure.choosing(replace(disclosure.choices, words=words))
        aid = make_aid(disclosure, Card(args.title, args.source, args.period, args.population), progress.part(0.1, 1))
        write_aid(aid, args.output)
    print(*(f"{heading}: {text}" for heading, text in aid.card.rows()), sep="\n")
    if note := left_out_note(disclosure, aid):
        print(note)
    print_changes(disclosure)
    print_assumptions(table)
