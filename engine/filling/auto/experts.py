"""The experts that each predict one column in their own way."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.arrays import largest
from engine.filling.auto.joint import Inputs, JointModel
from engine.filling.auto.kernel import MOST_INPUTS, Kernel, KernelSpace, fit_kernel, fit_sparse_kernel
from engine.filling.auto.neighbours import NeighbourRefiner
from engine.filling.auto.pairwise import fit_pairwise
from engine.filling.auto.ridge import fit_ridge
from engine.filling.auto.targets import NumberTarget, Target
from engine.modelling import Encoder, Transform
from engine.progress import Progress

FEW_LANDMARKS, MANY_LANDMARKS = 500, 2000
SPARSE_LANDMARKS, SPARSE_STEPPED = 128, 16  # where a column has more cells than that: landmarks, and stepped inputs
MANY_VISITS = 2  # known cells a patient
LEAD = 0.9  # kernels get more work where their squared error is under this share of the best other expert's
SPARSE_LEAD = 0.8  # likewise for sparse kernels, which have learnt from every row already
FEWEST_TO_BORROW = 100
SMOOTH_REACH, STEPPED_REACH = 2.0, 0.33
NOISE = 0.3  # a kernel's ridge, as a share of the variance that a regression leaves
FEW_CELLS = 60  # on more, the pairwise regressions lose to the other experts, and serve only to extrapolate
MOST_COPIES = 4  # inputs that they then read
ROWS_AN_INPUT = 5  # with fewer, leaving one cell out hides too little from weights that all cells chose
FAINT = 0.8  # the share of variance that a regression leaves, from which levels are hardly predictable
AMPLE_ROWS = 50  # an input; with more, focusing a regression changes nothing
FEWEST_PATIENTS = 9  # to make folds of
_NODES, _NODE_WEIGHTS = np.array([-1, 0, 1]) * np.sqrt(3), np.array([1, 4, 1]) / 6  # Gauss–Hermite


@dataclass(frozen=True)
class Expert:
    predict: Callable[[Inputs], np.ndarray]
    left_out: np.ndarray  # its outputs for the known cells, each without that cell
    relevance: np.ndarray  # of each coded column
    kernel: Kernel | None = None
    extrapolates: bool = False  # only the last expert may


@dataclass(frozen=True)
class TrainingSet:
    """Known cells of one column, and what the rest of their rows says."""

    rows: np.ndarray  # of the joint model
    inputs: Inputs
    wanted: np.ndarray  # as the target encodes them

    def take(self, cells: np.ndarray) -> "TrainingSet":
        return TrainingSet(self.rows[cells], self.inputs.take(cells), self.wanted[cells])


@dataclass(frozen=True)
class Trainer:
    joint: JointModel
    column: int
    target: Target

    def experts(self, training: TrainingSet, groups: np.ndarray, progress: Progress) -> list[Expert]:
        """The typical value first, then those that read the row. `groups` numbers the cells' patients."""
        mean, count = training.wanted.mean(0), len(training.rows)
        usable = np.zeros(len(self.joint.encoder.owners))
        others = (count * mean - training.wanted) / max(count - 1, 1)
        typical = Expert(lambda inputs: np.tile(mean, (len(inputs.gaussian.values), 1)), others, usable.copy())
        usable[self.joint.steps.inputs] = 1
        usable[self.joint.encoder.blocks[self.column]] = 0
        if count < 8 or not usable.any() or not np.ptp(training.wanted, axis=0).any():
            return [typical]
        repeated = FEWEST_PATIENTS <= groups.max() < 0.9 * count
        plain, *rest = self._learn(training, usable, progress)
        if repeated or count < ROWS_AN_INPUT * usable.sum():
            folds = (groups if repeated else np.arange(count)) % (3 if repeated or count < 150 else 2)
            checked = self._by_folds([plain, *rest], training, usable, folds, progress)
            plain, rest = checked[0] if repeated else plain, checked[1:]
        rest += self._mixtures(training.inputs, rest[0].relevance)
        if count > FEW_CELLS:
            usable[largest(rest[0].relevance, None)[MOST_COPIES:]] = 0
        if not repeated and usable.any() and (count <= FEW_CELLS or isinstance(self.target, NumberTarget)):
            rest.append(self._pairwise(training, usable > 0))
        return [typical, plain, *rest]

    def _pairwise(self, training: TrainingSet, usable: np.ndarray) -> Expert:
        model, left_out = fit_pairwise(training.inputs.standardised[:, usable], training.wanted)
        relevance = np.zeros(len(usable))
        relevance[usable] = np.exp(model.evidence - model.evidence.max())
        return Expert(lambda inputs: model.predict(inputs.standardised[:, usable]), left_out, relevance, None, True)

    def variance(self, inputs: Inputs) -> np.ndarray:
        """How unsure the Gaussian is of this column in each row: more where its best predictors are gaps too."""
        return inputs.gaussian.variance[:, self.joint.encoder.blocks[self.column]].mean(1, dtype=float) + 1e-6

    def mixture_nodes(self, number: int, inputs: Inputs) -> np.ndarray:
        encoder, (values, variance) = self.joint.mixture_encoders[number], inputs.mixtures[number]
        place = encoder.blocks[self.column].start
        return self._nodes(encoder, values[:, place], variance[:, place])

    def _by_folds(
        self, experts: list[Expert], training: TrainingSet, usable: np.ndarray, folds: np.ndarray, progress: Progress
    ) -> list[Expert]:
        """With `left_out` from experts that were learnt afresh without each fold."""
        outputs = np.empty((len(experts), *training.wanted.shape))
        for fold in range(folds.max() + 1):
            inputs = training.inputs.take(np.flatnonzero(folds == fold))
            learnt = self._learn(training.take(np.flatnonzero(folds != fold)), usable, progress)
            outputs[:, folds == fold] = [expert.predict(inputs) for expert in learnt]
        return [replace(expert, left_out=left_out) for expert, left_out in zip(experts, outputs, strict=True)]

    def _learn(self, training: TrainingSet, usable: np.ndarray, progress: Progress) -> list[Expert]:
        """Two regressions and two kernels, each weighing the inputs by what the one before it found."""
        rows, wanted = training.inputs.gaussian, training.wanted
        plain, unexplained = self._ridge(training, usable)
        # Where little is explained, what looks relevant is mostly chance, and the inputs are weighed more evenly.
        trust = min(1.0, len(wanted) * (1 - unexplained) / unexplained / usable.sum())
        slopes = shares(plain.relevance + 1e-12 * usable)
        leading = slopes >= np.sort(slopes)[-MOST_INPUTS:][0]
        is_long, scales = len(wanted) > MANY_LANDMARKS, (slopes * usable.sum()) ** (trust / 2) * usable * leading
        is_settled = is_long and len(wanted) > AMPLE_ROWS * usable.sum()
        focused = plain if is_settled else self._ridge(training, scales)[0]

        variance = self.variance(training.inputs)
        noise = NOISE * unexplained * variance / variance.mean()

        def kernel_expert(space: KernelSpace, landmarks: int, relevance: np.ndarray) -> Expert:
            fit, landmarks = (fit_sparse_kernel, SPARSE_LANDMARKS) if is_long else (fit_kernel, landmarks)
            kernel, left_out = fit(space, rows, wanted, noise, landmarks, progress)
            return Expert(lambda inputs: kernel.predict(inputs.gaussian), left_out, relevance, kernel)

        links = shares((((wanted - wanted.mean(0)).T @ rows.values) ** 2).sum(0) * usable)
        relevance = (slopes + links / 2) ** trust * usable
        smooth = kernel_expert(KernelSpace.fit(rows, relevance, None, SMOOTH_REACH), FEW_LANDMARKS, relevance)
        is_faint = is_long and unexplained > FAINT and not isinstance(self.target, NumberTarget)
        if is_faint and self._error(smooth.left_out, training) > self._error(plain.left_out, training):
            return [plain, focused, smooth, focused]  # the next kernel would weigh its inputs by noise
        assert smooth.kernel
        steepness = smooth.kernel.steepness(rows.take(slice(300)))
        relevance = steepness**trust * (steepness > 0)
        if is_long:
            relevance[largest(relevance, None)[SPARSE_STEPPED:]] = 0
        space = KernelSpace.fit(rows, relevance, self.joint.steps, STEPPED_REACH)
        # Where most patients come again, their own visits say more than further landmarks would.
        patients = int(np.count_nonzero(np.bincount(self.joint.groups[training.rows])))
        is_spared = len(wanted) > max(FEW_LANDMARKS, MANY_VISITS * patients)
        landmarks = FEW_LANDMARKS if is_spared else MANY_LANDMARKS
        stepped = kernel_expert(space, landmarks, relevance)
        may_borrow = len(wanted) >= FEWEST_TO_BORROW and not is_spared
        if may_borrow and self._kernels_lead(training, [plain, focused], [smooth, stepped]):
            around = KernelSpace.fit(rows, relevance**0.25, self.joint.steps, 1)
            near = NeighbourRefiner.among(rows.take(slice(MANY_LANDMARKS)), around, np.unique(space.inputs))
            kernel, left_out = fit_kernel(space, near.refined(rows), wanted, noise, MANY_LANDMARKS, progress)
            stepped = Expert(lambda inputs: kernel.predict(near.refined(inputs.gaussian)), left_out, relevance, kernel)
        return [plain, focused, smooth, stepped]

    def _kernels_lead(self, training: TrainingSet, rivals: list[Expert], kernels: list[Expert]) -> bool:
        rivals = [*rivals, *self._mixtures(training.inputs, rivals[0].relevance)]
        own = self._error(np.mean([kernel.left_out for kernel in kernels], 0), training)
        best = min(self._error(rival.left_out, training) for rival in rivals)
        return own < (LEAD if len(training.rows) <= MANY_LANDMARKS else SPARSE_LEAD) * best

    def _error(self, outputs: np.ndarray, training: TrainingSet) -> float:
        return float(((self.target.bounded(outputs) - training.wanted) ** 2).sum())

    def _ridge(self, training: TrainingSet, input_scales: np.ndarray) -> tuple[Expert, float]:
        """The expert, and the share of variance that it leaves unexplained. Numbers are regressed as coded."""
        is_number, variance = isinstance(self.target, NumberTarget), self.variance(training.inputs)
        coded = (
            self.joint.coded[training.rows, self.joint.encoder.blocks[self.column]] if is_number else training.wanted
        )
        ridge, left_out = fit_ridge(training.inputs.gaussian.values, coded, 1 / variance, input_scales)
        squares = (left_out - coded) ** 2
        inflation = (squares[:, 0] / variance).mean()

        def decoded(outputs: np.ndarray, inputs: Inputs) -> np.ndarray:
            if not is_number:
                return outputs
            return self._mean(self._nodes(self.joint.encoder, outputs[:, 0], inflation * self.variance(inputs)))

        expert = Expert(
            lambda inputs: decoded(ridge.predict(inputs.gaussian.values), inputs),
            decoded(left_out, training.inputs),
            np.sqrt((ridge.slopes**2).sum(1)),
        )
        return expert, float(np.clip((squares.mean(0).sum() + 1e-12) / (coded.var(0).sum() + 1e-12), 0.02, 1))

    def _mixtures(self, inputs: Inputs, slopes: np.ndarray) -> list[Expert]:
        """They predict numbers. Their relevances are a regression's, among the columns that they read."""

        def predict(number: int, inputs: Inputs) -> np.ndarray:
            return self._mean(self.mixture_nodes(number, inputs))

        owners = self.joint.encoder.owners
        encoders = self.joint.mixture_encoders if isinstance(self.target, NumberTarget) else []
        return [
            Expert(partial(predict, number), predict(number, inputs), slopes * np.isin(owners, encoder.owners))
            for number, encoder in enumerate(encoders)
        ]

    def _nodes(self, encoder: Encoder, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """A low, a middle and a high value of a coded normal distribution, in the column's units."""
        transform = encoder.coders[self.column]
        assert isinstance(self.target, NumberTarget) and isinstance(transform, Transform)
        values = transform.back(mean[:, None] + np.sqrt(variance)[:, None] * _NODES)
        return values.clip(self.target.lowest, self.target.highest)

    def _mean(self, nodes: np.ndarray) -> np.ndarray:
        return self.target.encode(nodes @ _NODE_WEIGHTS)


def shares(weights: np.ndarray) -> np.ndarray:
    return weights / (weights.sum() or 1)
