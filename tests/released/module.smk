from stereogaze.study.project import ROOT


configfile: "config/config.yaml"


module stereogaze:
    snakefile:
        str(ROOT / "workflow/Snakefile")
    config:
        config["stereogaze"]


use rule * from stereogaze as stereogaze_*


rule all:
    default_target: True
    input:
        rules.stereogaze_discomfort.input,
