from dataclasses import replace

import pytest
import torch

from model.core.lstm import model as lstm
from model.core.lstm.kernels import Kernels
from model.core.lstm.native import cpu_kernels
from model.core.settings import INPUTS, TASKS
from tests.model.core.line_by_line import LineByLine, assert_same_gradients

ROWS = [7, 0, 1, 12, 5, 30, 9]  # of mixed lengths; 0 and 1 share a photo


@pytest.fixture(params=["compiled", "plain"])
def kernels(request, monkeypatch):
    if request.param == "plain":
        monkeypatch.setattr(lstm, "cpu_kernels", Kernels)
        monkeypatch.setattr("model.core.lstm.kernels._CACHE_ELEMENTS", 3 * 196 * 20)
    elif type(cpu_kernels()) is Kernels:
        pytest.skip("no C compiler")


def assert_agrees(model, examples, rows=ROWS, tolerance=1e-4):
    reference = LineByLine(model, examples)
    loss, expected = model.loss(examples, torch.tensor(rows)), reference.loss(rows)
    assert loss.item() == pytest.approx(expected.item(), rel=1e-5)
    loss.backward()
    expected.backward()
    assert_same_gradients(model.network, reference, tolerance)
    for row, scores in zip(rows, model.scores(examples, torch.tensor(rows)), strict=True):
        assert scores.tolist() == pytest.approx(
            [reference.score(row, c) for c in range(4)], abs=1e-4
        )


@pytest.mark.parametrize("task", TASKS)
def test_lstm_att_gives_the_equations_loss_gradients_and_scores(samples, kernels, task):
    assert_agrees(*samples.untrained(task=task))


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("inputs", INPUTS)
def test_so_does_uniform_attention_with_each_input(samples, task, inputs):
    assert_agrees(*samples.untrained(model="lstm", task=task, inputs=inputs), ROWS[:4])


def test_so_do_the_papers_settings_without_the_question(samples):
    assert_agrees(*samples.untrained(paper=True, inputs="image", scoring="sum"), ROWS[:3])


def test_so_do_wordless_unknown_and_overlong_texts(samples):
    first = samples.dataset().train[0]
    questions = [
        replace(first, text="?", choices=("...", "zebra", "cat " * 9, "a dog"), answer=answer)
        for answer in range(3)
    ] + [replace(first, text="is " * 30, choices=("", "!", "-", "."))]
    assert_agrees(*samples.untrained(questions), [0, 1, 2, 3])
    assert_agrees(*samples.untrained(questions), [3])


def test_keys_far_past_saturation_give_the_same(samples, kernels):
    model, examples = samples.untrained()
    with torch.no_grad():
        model.network.keys.weight *= 100
    assert_agrees(model, examples, ROWS[:3], tolerance=1e-3)


@pytest.mark.parametrize("task", TASKS)
def test_attention_maps_are_equation_10_at_each_word(samples, kernels, task):
    model, examples = samples.untrained(task=task)
    reference = LineByLine(model, examples)
    for row, found in zip(ROWS, model.attention(examples, torch.tensor(ROWS)), strict=True):
        expected = reference.attention(row).float()
        assert expected.max() > 5 / 196
        torch.testing.assert_close(torch.from_numpy(found.maps), expected, rtol=1e-3, atol=1e-7)
        assert len(found.words) == len(expected)


def test_every_weight_is_trained(samples):
    model, examples = samples.untrained()
    model.loss(examples, torch.tensor(ROWS)).backward()
    assert all(weight.grad.any() for weight in model.parameters())


def test_without_a_compiler_the_plain_kernels_are_used(monkeypatch, tmp_path):
    monkeypatch.setenv("CC", str(tmp_path / "no-such-compiler"))
    assert type(cpu_kernels.__wrapped__()) is Kernels
