"""Choosing wrong answers that give nothing away, after Chao, Hu and Sha (2018).

Among the questions of one type and split, every true answer is lent to exactly three others as a
wrong one. Each string is then right a quarter of the time, whatever it says. Who borrows what is
an assignment problem (as in Zellers et al. 2019): a borrowed answer should suit the question as
well as the truth does, and must not come close in meaning to the truth or to another choice.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from annotator.advice.counting import key_of
from annotator.advice.meaning import gist
from annotator.wording import WRONG_CHOICES
from model.core.blind.inputs import Embed
from model.core.data import Question

_FORBIDDEN = 1e4


@dataclass(frozen=True)
class Tuning:
    """The defaults were chosen on the validation split of the Visual7W sample."""

    too_alike: float = 0.6  # the cosine from which two answers may mean the same
    max_share: float = 0.24  # of the questions that one meaning may answer; above 1/4 it shows
    question_weight: float = 1.0
    fit_weight: float = 4.0
    own_bonus: float = 0.3  # for a wrong answer that a person wrote for this very question


def rebalance(
    questions: Sequence[Question], embed: Embed, random: np.random.Generator, tuning: Tuning
) -> dict[int, list[str]]:
    """New wrong answers by question id. Questions left out are to be dropped.

    The truth is each question's first choice. Time and memory grow with the square of their number.
    """
    truths = [str(question.choices[0]) for question in questions]
    answers, asked = embed(truths), embed([question.text for question in questions])
    clash = (answers @ answers.T >= tuning.too_alike) | _share_a_word(truths)
    photos = np.unique([question.photo for question in questions], return_inverse=True)[1]
    cost = _costs(questions, asked, answers, tuning) + 1e-3 * random.random(clash.shape)
    # What is true of the same photo is too likely to be true of this question too.
    cost[photos[:, None] == photos] = _FORBIDDEN
    kept = _thinned(clash, tuning.max_share, random)
    while len(kept):
        among = np.ix_(kept, kept)
        lenders, unserved = _lend(cost[among], clash[among])
        if not unserved.any():
            return {
                questions[row].id: [truths[lender] for lender in kept[chosen]]
                for row, chosen in zip(kept, lenders, strict=True)
            }
        kept = kept[~unserved]
    return {}


def _share_a_word(texts: Sequence[str]) -> np.ndarray:
    rows_with: dict[str, list[int]] = {}
    for row, text in enumerate(texts):
        for word in {word.removesuffix("s") for word in gist(text)} | {key_of(text)}:
            rows_with.setdefault(word, []).append(row)
    shared = np.zeros((len(texts), len(texts)), bool)
    for rows in rows_with.values():
        shared[np.ix_(rows, rows)] = True
    return shared


def _costs(
    questions: Sequence[Question], asked: np.ndarray, answers: np.ndarray, tuning: Tuning
) -> np.ndarray:
    """[borrower, lender]"""
    cost = tuning.question_weight * (1 - asked @ asked.T)
    for fit in (asked @ answers.T, _expected_answers(asked, answers) @ answers.T):
        cost += tuning.fit_weight * abs(fit - fit.diagonal()[:, None])
    lenders_of: dict[str, list[int]] = {}
    for row, question in enumerate(questions):
        lenders_of.setdefault(key_of(question.choices[0]), []).append(row)
    for row, question in enumerate(questions):
        for own in question.choices[1:]:
            cost[row, lenders_of.get(key_of(own), [])] -= tuning.own_bonus
    return cost


def _expected_answers(asked: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """What ridge regression on all the other questions expects each one's answer to be like."""
    centred = answers - answers.mean(0)
    hat = asked @ np.linalg.solve(asked.T @ asked + np.eye(asked.shape[1]), asked.T)
    own = hat.diagonal()[:, None]
    return (hat @ centred - own * centred) / (1 - own)


def _thinned(clash: np.ndarray, max_share: float, random: np.random.Generator) -> np.ndarray:
    """The rows left once no answer is close in meaning to more than `max_share` of them."""
    kept = np.ones(len(clash), bool)
    close = clash.sum(1)
    while kept.any():
        excess = np.maximum(close - max_share * kept.sum(), 0) * kept
        if not excess.any():
            break
        dropped = random.choice(len(clash), p=excess / excess.sum())
        kept[dropped] = False
        close -= clash[dropped]
    return np.flatnonzero(kept)


def _lend(cost: np.ndarray, clash: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's three lenders, and which rows' own answers nobody could take."""
    barred, rounds = clash.copy(), []
    for _ in range(WRONG_CHOICES):
        allowed = np.where(barred, _FORBIDDEN, cost)
        rows, lenders = linear_sum_assignment(allowed)
        unserved = np.zeros(len(cost), bool)
        unserved[lenders[allowed[rows, lenders] >= _FORBIDDEN]] = True
        if unserved.any():
            break
        barred |= clash[lenders]
        rounds.append(lenders)
    return np.array(rounds).T, unserved
