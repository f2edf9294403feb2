"""Predictive mean matching: a gap takes the value of a patient for whom the model predicted nearly the same."""

from collections.abc import Sequence

import numpy as np

REACH = 3.0  # how many donors on either side may give, counted by weight
ERROR_REACH = 15.0  # where they give only their errors: in a short table the same few would serve every draw
FEWEST_IN_GROUP = 15  # a group with fewer donors borrows from all patients


def match(
    donors: np.ndarray,
    weights: np.ndarray,
    recipients: np.ndarray,
    donor_groups: np.ndarray,
    recipient_groups: np.ndarray,
    rng: np.random.Generator,
    reach: float = REACH,
    count: int = 1,
) -> np.ndarray:
    """Draw for each recipient a donor with a near prediction, by weight, and of its own group if that has enough.

    `donors` and `recipients` are their predictions. Result: `count` × recipients, indices into `donors`.
    """
    # Equal predictions must be matched at random, or one donor would serve them all.
    donors, recipients = (scores + 1e-6 * rng.random(len(scores)) for scores in (donors, recipients))
    sizes = np.bincount(donor_groups, minlength=recipient_groups.max() + 1)
    served, chosen = sizes[recipient_groups] >= FEWEST_IN_GROUP, np.empty((count, len(recipients)), np.intp)
    if served.any():
        groups = donor_groups, recipient_groups[served], sizes
        chosen[:, served] = _near(donors, weights, recipients[served], groups, rng, reach, count)
    if not served.all():
        as_one = 0, 0 * recipient_groups[~served], [len(donors)]
        chosen[:, ~served] = _near(donors, weights, recipients[~served], as_one, rng, reach, count)
    return chosen


def _near(
    donors: np.ndarray,
    weights: np.ndarray,
    recipients: np.ndarray,
    groups: Sequence,
    rng: np.random.Generator,
    reach: float,
    count: int,
) -> np.ndarray:
    """Donors stand in one line, group after group, each taking up as much of it as it weighs."""
    donor_groups, recipient_groups, sizes = groups
    least = min(donors.min(), recipients.min())
    spacing = 1 + max(donors.max(), recipients.max()) - least
    # With its position in the last bits of each key, a plain sort does for an argsort, which is slow on long arrays.
    bits = max(len(donors), len(recipients)).bit_length()
    scale, positions = 2.0 ** (62 - bits) / (spacing * len(sizes)), (1 << bits) - 1

    def sorted_keys(scores: np.ndarray, own_groups: np.ndarray) -> np.ndarray:
        keys = ((scores - least + spacing * own_groups) * scale).astype(np.int64)
        keys <<= bits
        keys |= np.arange(len(keys))
        keys.sort()
        return keys

    keys, sought = sorted_keys(donors, donor_groups), sorted_keys(recipients, recipient_groups)
    order, turn = keys & positions, sought & positions  # searching in rising order is several times quicker
    line, edges = np.zeros(len(keys) + 1), np.concatenate([[0], np.cumsum(sizes)])
    np.cumsum(weights[order], out=line[1:])
    first, last = edges[recipient_groups[turn]], edges[recipient_groups[turn] + 1]
    place = line[np.searchsorted(keys, sought)]
    low, high = np.maximum(place - reach, line[first]), np.minimum(place + reach, line[last])
    spot = low + (high - low) * rng.random((count, len(recipients)))
    chosen = np.empty((count, len(recipients)), np.intp)
    chosen[:, turn] = order[np.clip(np.searchsorted(line, spot) - 1, first, last - 1)]
    return chosen
