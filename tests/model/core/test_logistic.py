from dataclasses import replace

import pytest
import torch

from model.core.clustering import k_means, nearest
from model.core.errors import ModelError
from model.core.training import train
from model.core.word_vectors import word_vectors

GLOVE = "cat 1 2 3\ndog 4 5 6\n"


@pytest.mark.parametrize(
    "text",
    [
        GLOVE,
        "2 3\ncat 1 2 3 \ndog 4 5 6 \n",
        "\ufeffCat\t1\t2\t3\r\n\r\nDOG\t4\t5\t6\r\ndog\t7\t8\t9",
    ],
)
def test_glove_and_word2vec_text_files_read_alike(tmp_path, text):
    (path := tmp_path / "vectors.txt").write_bytes(text.encode())
    words, vectors = word_vectors(path, {"cat"})
    assert (words, vectors.tolist()) == (["cat", "dog"], [[1, 2, 3], [4, 5, 6]])


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "no vector for any word"),
        (b"yak 1 2 3\n", "no vector for any word"),
        (b"cat\ndog\n", "Line 1"),
        (b"cat 1 2 3\ndog 4 5\n", "Line 2"),
        (b"cat 1 2 3\ndog 4 5 6 7\n", "Line 2"),
        (b"cat 1 2 3\ndog 4 nan 6\n", "Line 2"),
        (b"2 3\ncat \x80\xff\x00\x91", "could not be read as UTF-8"),
        (None, "could not be read"),
    ],
)
def test_a_file_that_is_not_word_vectors_is_explained(tmp_path, contents, message):
    if contents is not None:
        (tmp_path / "vectors.txt").write_bytes(contents)
    with pytest.raises(ModelError, match=message):
        word_vectors(tmp_path / "vectors.txt", {"cat"})


def test_the_hubs_vectors_have_200_dimensions_and_keep_meaning():
    words, vectors = word_vectors(None, {"frisbees"})
    cat, dog, tuesday, rare = (
        vectors[words.index(w)] for w in ("cat", "dog", "tuesday", "frisbees")
    )
    assert vectors.shape == (len(words), 200)
    assert torch.cosine_similarity(cat, dog, 0) > torch.cosine_similarity(cat, tuesday, 0) + 0.1
    assert rare.any()


def test_k_means_ends_with_each_centroid_the_mean_of_its_points():
    points = torch.randn(60, 2, generator=torch.Generator().manual_seed(0))
    centroids = k_means(lambda rows: points[rows], 60, 4, seed=0, tick=lambda: None)
    labels = nearest(points, centroids)
    assert torch.equal(labels, torch.cdist(points, centroids).argmin(1))
    torch.testing.assert_close(
        centroids, torch.stack([points[labels == k].mean(0) for k in range(4)])
    )


def test_answers_outside_the_classes_rank_last_and_tie(samples, tmp_path):
    data = samples.dataset()
    trained = train(samples.settings(model="logistic"), data, tmp_path, samples.features)
    questions = [
        replace(data.test[0], choices=("yak", "emu", "CAT!", "gnu"), answer=2),
        replace(data.test[0], choices=("yak", "emu", "elk", "gnu"), answer=0),
    ]
    assert [p.credit for p in trained.predict(questions, data.photos)] == [1, 0.25]
