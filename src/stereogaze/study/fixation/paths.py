"""The files of the fixation study. Patterns have Snakemake's wildcards in braces."""


class FixationPaths:
    """The results and intermediate files under `directory`. Tables and figures are file stems."""

    def __init__(self, directory: str) -> None:
        self.directory = directory
        self.fitted_observer = f"{directory}/fitted_observer.json"
        self.scores_by_image = f"{directory}/scores_by_image.csv"
        self.paired_tests = f"{directory}/paired_tests.csv"
        self.claims_table = f"{directory}/tables/claims"
        self.distraction_table = f"{directory}/tables/distraction"
        self.people_table = f"{directory}/tables/people"
        self.scanpaths_table = f"{directory}/tables/scanpaths"
        self.comparisons_table = f"{directory}/tables/comparisons"
        self.figure2 = f"{directory}/figures/figure2_visibility"
        self.figure3 = f"{directory}/figures/figure3_responses_{{image}}"
        self.figure4 = f"{directory}/figures/figure4_noise"
        self.figure5 = f"{directory}/figures/figure5_pristine_{{image}}"
        self.figure6 = f"{directory}/figures/figure6_compressed_{{image}}"
        self.distraction_figure = f"{directory}/figures/distraction"
        self.saccade_figure = f"{directory}/figures/saccade_lengths"
        self.density_figure = f"{directory}/figures/densities_{{image}}"

        work = f"{directory}/work"
        self.example = f"{work}/examples/image-{{image}}.arrow"
        self.noise_example = f"{work}/noise.arrow"
        self.noise_statistics = f"{work}/noise.json"
        self.distraction = f"{work}/distraction/{{batch}}.json"
        self.distraction_summary = f"{work}/distraction.json"
        self.trials = f"{work}/trials.json"
        self.cues = f"{work}/cues/{{batch}}.arrow"
        self.stimuli = f"{work}/stimuli/{{batch}}.arrow"
        self.fold_observer = f"{work}/folds/{{fold}}.json"
        self.scores = f"{work}/scores.json"
        self.densities = f"{work}/densities.arrow"
        self.model_scores = f"{work}/models/{{gaze_model}}.json"
        self.model_densities = f"{work}/models/{{gaze_model}}.arrow"
