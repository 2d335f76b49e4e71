"""Searching and sampling the label sequences of an autoregressive decoder, for a batch of rows at once.

A decoder has one class for each label and, last, one for the end symbol, which also starts a sequence.
"""

from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from xbench.neural.batches import LabelSets


class Decoder(Protocol):
    end: int

    def start(self, context: Tensor) -> Tensor:
        """The state, (paths, width), before any label."""

    def advance(self, context: Tensor, state: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of the next symbol, and the state after `previous`."""


@dataclass(frozen=True)
class Paths:
    """Sequences in the making. None repeats a label."""

    decoder: Decoder
    context: Tensor  # (paths, width)
    state: Tensor  # (paths, width)
    symbols: Tensor  # (paths, 1 + steps), starting with the end symbol

    @classmethod
    def begin(cls, decoder: Decoder, context: Tensor) -> "Paths":
        symbols = torch.full((len(context), 1), decoder.end, device=context.device)
        return cls(decoder, context, decoder.start(context), symbols)

    def next_logits(self, may_end: bool = True) -> tuple[Tensor, Tensor]:
        logits, state = self.decoder.advance(self.context, self.state, self.symbols[:, -1])
        logits = logits.float()
        ending = logits[:, -1].clone()
        logits.scatter_(1, self.symbols, -torch.inf)
        if may_end:
            logits[:, -1] = ending
        return logits, state

    def extend(self, parents: Tensor, state: Tensor, symbols: Tensor) -> "Paths":
        """Continue the paths numbered `parents` with one symbol each."""
        history = torch.cat([self.symbols[parents], symbols[:, None]], dim=1)
        return Paths(self.decoder, self.context[parents], state[parents], history)


def beam_search(decoder: Decoder, context: Tensor, width: int, longest: int) -> LabelSets:
    """Find each row's likeliest sequence of at most `longest` labels. A width of 1 is greedy search."""
    n_rows, n_classes = len(context), decoder.end + 1
    paths = Paths.begin(decoder, context)
    log_probability = torch.zeros(n_rows, 1, device=context.device)
    ended = torch.zeros(n_rows, dtype=torch.bool, device=context.device)
    only_ending = torch.full((n_classes,), -torch.inf, device=context.device)
    only_ending[-1:] = 0
    rows = torch.arange(n_rows, device=context.device)[:, None]

    for step in range(longest + 1):
        logits, state = paths.next_logits()
        choices = logits.log_softmax(-1)
        if step == longest:
            choices += only_ending
        choices = torch.where(ended[:, None], only_ending, choices)  # an ended path waits, at no cost
        totals = (log_probability.reshape(-1, 1) + choices).reshape(n_rows, -1)
        beams = log_probability.shape[1]
        log_probability, best = totals.topk(min(width, totals.shape[1]))
        paths = paths.extend((rows * beams + best // n_classes).flatten(), state, (best % n_classes).flatten())
        ended = paths.symbols[:, -1] == decoder.end
        # Probabilities only fall, so a row is settled once its leading path has ended.
        if ended.reshape(n_rows, -1)[:, 0].all():
            break

    leaders = paths.symbols.reshape(n_rows, log_probability.shape[1], -1)[:, 0, 1:]
    is_label = leaders != decoder.end
    return LabelSets(leaders * is_label, is_label.sum(1))


def continued(decoder: Decoder, context: Tensor, sequences: LabelSets, length: int) -> LabelSets:
    """Extend each sequence greedily, with the end symbol forbidden, and cut it at `length` labels."""
    paths = Paths.begin(decoder, context)
    rows = torch.arange(len(context), device=context.device)
    for step in range(length):
        logits, state = paths.next_logits(may_end=False)
        given = sequences.labels[:, min(step, sequences.labels.shape[1] - 1)]
        paths = paths.extend(rows, state, torch.where(step < sequences.lengths, given, logits.argmax(1)))
    return LabelSets(paths.symbols[:, 1:], torch.full_like(rows, length))


def step_probabilities(decoder: Decoder, context: Tensor, sequences: LabelSets) -> Tensor:
    """Σ_t p_t(l) along the given sequences, the step that ends each included, as (rows, labels)."""
    paths = Paths.begin(decoder, context)
    rows = torch.arange(len(context), device=context.device)
    totals = torch.zeros(len(context), decoder.end, device=context.device)
    for step in range(sequences.labels.shape[1]):
        logits, state = paths.next_logits()
        totals += logits.softmax(-1)[:, :-1] * (step <= sequences.lengths)[:, None]
        paths = paths.extend(rows, state, sequences.labels[:, step])
    return totals


def sampled_marginals(decoder: Decoder, context: Tensor, draws: Tensor) -> Tensor:
    """Estimate P(l ∈ Y | x), as (rows, labels), by the mean of Σ_t p_t(l) over sampled sequences.

    `draws` is (steps, samples), uniform on [0, 1). All rows use the same draws, so that a row's scores do not
    depend on the rows beside it.
    """
    n_rows, n_samples = len(context), draws.shape[1]
    paths = Paths.begin(decoder, context)
    totals = torch.zeros(n_rows, decoder.end + 1, device=context.device)
    path_rows = torch.arange(n_rows, device=context.device)
    # Samples that have drawn the same labels so far share one path, which is decoded once.
    sample_paths = path_rows.repeat_interleave(n_samples)
    sample_numbers = torch.arange(n_samples, device=context.device).repeat(n_rows)

    for step_draws in draws:
        logits, state = paths.next_logits()
        probabilities = logits.softmax(-1)
        totals.index_add_(0, path_rows, probabilities * sample_paths.bincount()[:, None])
        symbols = _inverse_cdf(probabilities, sample_paths, step_draws[sample_numbers])
        going_on = symbols != decoder.end
        branches, sample_paths = (sample_paths * decoder.end + symbols)[going_on].unique(return_inverse=True)
        if len(branches) == 0:
            break
        parents = branches // decoder.end
        paths = paths.extend(parents, state, branches % decoder.end)
        path_rows, sample_numbers = path_rows[parents], sample_numbers[going_on]
    return totals[:, :-1] / n_samples


def stratified_draws(steps: int, samples: int, seed: int) -> Tensor:
    """Uniform draws that cover [0, 1) evenly at each step, which lowers the variance of a mean over samples."""
    generator = torch.Generator().manual_seed(seed)
    strata = torch.rand(steps, samples, generator=generator).argsort(1)
    return (strata + torch.rand(steps, samples, generator=generator)) / samples


def _inverse_cdf(probabilities: Tensor, rows: Tensor, draws: Tensor) -> Tensor:
    """For each draw, the first class of its row whose cumulative probability exceeds it, or else the last class."""
    cumulative = probabilities.cumsum(-1)
    low, high = torch.zeros_like(rows), torch.full_like(rows, cumulative.shape[1] - 1)
    for _ in range(cumulative.shape[1].bit_length()):
        middle = (low + high) // 2
        beyond = cumulative[rows, middle] <= draws
        low, high = torch.where(beyond, middle + 1, low), torch.where(beyond, high, middle)
    return high
