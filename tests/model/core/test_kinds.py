"""What every kind of model must do."""

from dataclasses import replace

import pytest
import torch

from model.core.results import accuracy
from model.core.settings import INPUTS, TASKS
from model.core.trained import TrainedModel
from model.core.training import train

# The kinds that read a backbone's features, which `samples` supplies.
pytestmark = [
    pytest.mark.parametrize("kind", ["logistic", "lstm", "lstm-att"]),
    pytest.mark.parametrize("task", TASKS),
]


def test_it_learns_and_the_stored_run_repeats_its_figures(samples, tmp_path, kind, task):
    data = samples.dataset(task)
    settings = samples.settings(model=kind, task=task, epochs=25, lr=0.02, dropout=0)
    trained = train(settings, data, tmp_path, samples.features)
    stored = TrainedModel(tmp_path, samples.features)

    assert accuracy(stored.predict(data.train, data.photos))["overall"] > 0.6
    assert stored.predict(data.test, data.photos) == trained.predict(data.test, data.photos)
    best = max(point.val_accuracy for point in stored.curve)
    assert accuracy(stored.predict(data.val, data.photos))["overall"] == stored.val_accuracy == best


@pytest.mark.parametrize("inputs", INPUTS)
def test_scores_depend_on_the_given_inputs_and_on_nothing_else(
    samples, tmp_path, kind, task, inputs
):
    data = samples.dataset(task)
    epochs = 20 if kind == "logistic" else 1  # its pointing scores move only with the best class
    settings = samples.settings(model=kind, task=task, inputs=inputs, lr=0.02, epochs=epochs)
    trained = train(settings, data, tmp_path, samples.features)

    def scores(change):
        found = trained.predict([change(question) for question in data.train], data.photos)
        return torch.tensor([prediction.scores for prediction in found])

    def changes_scores(change):
        return not torch.allclose(scores(lambda q: q), scores(change), atol=1e-5)

    assert not changes_scores(lambda q: replace(q, answer=(q.answer + 1) % 4))
    assert changes_scores(lambda q: replace(q, text="Which kite?")) == ("question" in inputs)
    if task == "telling":  # a pointing question's choices are parts of its photo
        assert changes_scores(lambda q: replace(q, photo="photo0")) == ("image" in inputs)
    backwards = scores(lambda q: replace(q, choices=q.choices[::-1]))
    torch.testing.assert_close(backwards.flip(1), scores(lambda q: q))
