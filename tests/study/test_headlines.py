from stereogaze.io.atomic import write_text
from stereogaze.study.headlines import read_findings
from stereogaze.study.pipeline.outputs import StudyOutputs

CLAIMS = "claim,ours,holds\na,<b>,yes\nb,2,no\nc,,not tested\n"


def write_outputs(directory, contents):
    for name, text in contents.items():
        write_text(directory / name, text)
    return StudyOutputs(str(directory), [str(directory / name) for name in contents], "")


def test_the_summary_has_the_papers_models_and_each_matchers_best(tmp_path):
    header = "algorithm,feature_set,srocc_mean,lcc_mean,srocc_low,srocc_high,splits,labels,rated\n"
    models = "dsad,disparity,0.7", "dsad,um,0.8", "dsad,nss,0.9", "sgm,um,"
    performance = header + "".join(f"{model},0.5,0.1,0.2,9,human,quality\n" for model in models)
    outputs = write_outputs(tmp_path, {"performance.csv": performance, "tables/claims.csv": CLAIMS})
    findings = read_findings("discomfort", outputs)
    assert findings.title.endswith("predicting quality, rated by people")
    assert [row[:3] for row in findings.table[1:]] == [
        ("dsad", "disparity", "0.700"),
        ("dsad", "nss", "0.900"),
        ("sgm", "um", "n/a"),
    ]
    assert "1 of the 2 tested" in findings.format_text()
    assert "<td>&lt;b&gt;</td>" in findings.format_html(None)


def test_scores_against_people_are_shown_only_if_the_run_planned_them(tmp_path):
    people = "model,auc,nss,information_gain\nfitted,0.85,2,1.25\n"
    outputs = write_outputs(tmp_path, {"tables/people.csv": people, "tables/claims.csv": CLAIMS})
    assert read_findings("fixation", outputs).table[1] == ["fitted", "0.850", "2.000", "1.250"]
    outputs = write_outputs(tmp_path, {"tables/claims.csv": CLAIMS})
    assert "fitted" not in read_findings("fixation", outputs).format_text()
    assert read_findings("discomfort", outputs) is None
