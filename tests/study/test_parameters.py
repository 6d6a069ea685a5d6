from stereogaze.core.display import Display
from stereogaze.study.pipeline.parameters import Plugins, TrackedBy, create_params


def compute_fingerprint(**arguments):
    return create_params("write_scores", **arguments)["fingerprint"](None)


def test_fingerprint_follows_dataclasses_and_swapped_values():
    assert compute_fingerprint(display=Display()) == compute_fingerprint(display=Display())
    assert compute_fingerprint(display=Display()) != compute_fingerprint(display=Display(2, 3))
    assert compute_fingerprint(a=1, b=2) != compute_fingerprint(a=2, b=1)


def test_tracked_argument_depends_on_its_key_alone():
    original = compute_fingerprint(path=TrackedBy("a.png", "hash 1"))
    assert compute_fingerprint(path=TrackedBy("moved.png", "hash 1")) == original
    assert compute_fingerprint(path=TrackedBy("a.png", "hash 2")) != original


def test_job_gets_unwrapped_values_and_the_report_gets_none():
    params = create_params(
        "write_scores", lambda wildcards: {"name": TrackedBy(wildcards, 0)}, plugin=Plugins(3, ())
    )
    arguments = params["arguments"]("</script>")
    assert arguments.values == {"name": "</script>", "plugin": 3}
    assert "script" not in repr(arguments)
