import json

from honam import Predictions
from tests.support.random_models import THREE_CLASSES, random_model


def test_predictions_compare_by_their_results():
    model, frame = random_model(0, 2, THREE_CLASSES)
    answer = model.explain(frame)
    assert answer == model.explain(frame.to_dict("records"))
    assert answer == Predictions.from_dict(json.loads(json.dumps(answer.to_dict())))
    assert answer != model.explain(frame[::-1])
    assert answer != model.explain(frame[:-1])
    assert answer != model.explain(frame, ids=range(len(frame)))
    assert answer != answer.results


def test_predictions_print_their_first_results():
    model, frame = random_model(0, 2)
    answer = model.predict(frame, contributions=False)
    assert repr(answer).startswith("Predictions(model=None, scale='target'")
    assert f"results=[{answer.results[0]!r}, " in repr(answer)
    assert repr(answer).endswith(f"{answer.results[4]!r}, ... and 35 more])")


def test_shapes_and_importances_compare_and_print_by_their_contents():
    one, same, other = (random_model(seed, 2)[0] for seed in (0, 0, 1))
    for ask in (lambda model: model.shape("n1"), lambda model: model.importances()):
        assert ask(one) == ask(same) != ask(other)
        assert repr(ask(one)) == repr(ask(same)) != repr(ask(other))
