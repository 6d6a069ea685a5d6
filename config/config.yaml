# Every setting, at its default. Paths are relative to the working directory.

# The rated stereo pairs.
dataset:
  # A CSV or XLSX manifest; null renders the built-in set.
  manifest: null
  # The width to which pairs are resampled; null is the most common width.
  width_px: null
  # The origin of the scores, stated on every result. The built-in set is model.
  labels: human
  # What the scores rate, stated on every result.
  rated: comfort
  # Whether a higher score is better; false for a DMOS.
  higher_is_better: true
  # auto aligns pairs whose median vertical offset is over 0.5 px before matching; none follows the
  # paper.
  alignment: auto
  # Scenes in MiddEval3's layout for Table 2; null is the Motorcycle pair.
  middlebury: null

  # Raw ratings, from which the scores are computed in place of the manifest's mos.
  ratings:
    # A CSV or XLSX file with a column per rater, or a row per rater or rating.
    sheet: null
    # The lowest and highest valid rating; null infers them.
    scale: null
    # The codes of a missing rating.
    missing_values: []
    # Raters and columns to omit, in quotes.
    exclude: []
    # The correlation method of ITU-R BT.500, or none.
    screening: correlation
    # A rater whose correlation with the mean ratings reaches this is retained.
    max_threshold: 0.7
    # The level at which a dropped rater's correlation must also be significantly below the median;
    # null applies the rule of BT.500 alone.
    alpha: 0.05

  # The rendered data set that runs where there is no manifest.
  builtin:
    # Scenes, of five pairs each.
    scenes: 32
    # The seed of the scenes and their simulated ratings.
    seed: 0

# The screen on which the pairs were rated. The image fills its width.
display:
  # The screen's width in metres.
  width_m: 1.018
  # The viewing distance in metres.
  distance_m: 1.7

# The stereo matchers.
disparity:
  # Built-in or custom matchers to run.
  algorithms: [dsad, dssim, dflow, sgbm, sgm]
  # The lowest and highest x_right - x_left in pixels at dataset.width_px; null is the paper's
  # [-120, 90] at 1920 px, scaled to that width.
  search_range: null
  # Your own matchers and maps, by name. Add a name to algorithms to run it.
  #   {dsad15: {function: dsad, options: {window: 15}}}
  #   {mine: {function: 'package.module:function'}}
  #   {theirs: {maps: 'maps/{id}.pfm', scale: 1, sign: -1}}
  custom: {}

# The features from which the scores are predicted.
features:
  # The feature sets to evaluate on each matcher, each of groups joined by +.
  sets: [disparity, disparity+um, disparity+nss, disparity+um+nss, um, nss, um+nss, reliable,
      gaze]
  # Earlier models, evaluated on dflow if it runs.
  prior_models: [nojiri, yano, choi, kim, park]

  # The simulated observer of the feature group gaze.
  gaze:
    # Scanpaths per pair.
    paths: 10
    # Fixations per scanpath.
    fixations: 12
    # The seed of the scanpaths.
    seed: 0
    # The observer that predicts gaze; neural needs its extra.
    observer: fitted
  # Your own feature groups, by name. Use a name in sets to run it.
  #   {edges: {function: 'package.module:function'}}
  custom: {}

# The cross-validation of each model, and the comparisons between models.
evaluation:
  # Random splits; each trains on 80% of the scenes and tests the others.
  splits: 1000
  # The seed of the splits and the bootstrap.
  seed: 0
  # Folds of the search for C and gamma in each split.
  folds: 5
  # The SVR's costs.
  C: [1, 4, 16, 64]
  # The coefficients of the SVR's RBF kernel.
  gamma: [0.00390625, 0.015625, 0.0625, 0.25]
  # Bootstrap resamples of the scenes.
  bootstrap: 2000
  # The pairs of models that Table 9 compares. planned tests each custom method against the paper's
  # best model. A list names each model and its baseline.
  #   [['sgm:reliable', 'dflow:disparity+um+nss']]
  comparisons: planned
  # Other data sets on which to test the models, by name: each a study directory or a manifest.
  #   {phase2: ../phase2}
  test_sets: {}

# The figures.
figures:
  # The ids, in quotes, shown in Figures 1 to 4; empty selects four scenes.
  pairs: []
  # The models in Figure 5, as matcher:feature_set; empty selects the first matcher without and with
  # UM + NSS, the best model and the true disparity.
  #   ['dsad:disparity', 'sgm:reliable']
  models: []
  # The width of the figures in inches; a column of IEEEtran is 3.48. The fixation study's are at
  # least 6 wide.
  width_in: 7.13

# The output directory.
results: results

# The maximum number of pairs or images in one job.
batch_size: 100

# Directories with your own Python modules.
python_path: [.]

# The fixation study (Tu 2021).
fixation:
  # The images of Figures 3, 5 and 6: files, directories, or skimage:NAME for a sample image of
  # scikit-image.
  images: ['skimage:astronaut', 'skimage:chelsea', 'skimage:coffee']
  # The codec of Figures 3 and 6.
  codec: jpeg
  # The JPEG quality; JPEG 2000 gets as many bytes as that JPEG.
  quality: 5
  # Fixations per simulated scanpath.
  fixations: 12
  # The seed of the simulations and the folds.
  seed: 0

  # The constants of the MAP, ELM and nELM observers.
  vision:
    # The side of a patch.
    patch_px: 16
    # The visibility d' at the point of gaze.
    peak: 5
    # The standard deviation of the visibility and of inhibition of return.
    sigma_px: 50
    # The minimum visibility.
    floor: 0.01
    # The number of past fixations that inhibit a return.
    memory: 8
    # The minimum contrast by which nELM divides.
    contrast_floor: 0.01

  # The response map. The last four apply to Figure 6 and to the distraction experiment.
  response:
    # The exponent of contrast.
    beta: 1
    # The exponent of luminance.
    gamma: 1
    # The exponent of entropy.
    eta: 1
    # The exponent of local BRISQUE.
    tau: 1
    # Equalise the response's histogram before BRISQUE multiplies it.
    equalise: true
    # The minimum BRISQUE score in that product.
    brisque_floor: 1
    # The window around each patch.
    brisque_window_px: 64

  # The experiment on how compression moves the observers.
  distraction:
    # As fixation.images. The confidence intervals are over these.
    images: ['skimage:astronaut', 'skimage:camera', 'skimage:chelsea', 'skimage:clock_motion',
        'skimage:coffee', 'skimage:coins', 'skimage:ihc', 'skimage:moon', 'skimage:motorcycle_left',
        'skimage:rocket']
    # The codecs.
    codecs: [jpeg, jpeg2000]
    # 100 always runs too, as a control.
    qualities: [50, 20, 10, 5]
    # Scanpaths per observer and version of an image.
    paths: 20
    # The fraction of patches that count as most distorted.
    region_share: 0.2
    # The sigma of the Gaussian that turns fixations into a density.
    blur_px: 24

  # Recorded eye movements, against which the observers are scored and refitted.
  people:
    # The file's header for image, observer, trial, order, x, y, duration or event, or null to
    # ignore a column. EyeLink's and Tobii's headers need no entry.
    #   {image: picture_file, x: gaze_x, y: gaze_y}
    columns: {}
    # The screen's width and height, if x and y refer to it and not to the image.
    screen_px: null
    # The image on the screen: centred at its own size, scaled to fit, stretched to fill, or in the
    # rectangle [left, top, width, height].
    placement: centre
    # The origin of x and y. From the last two, y points up.
    origin: top_left
    # The units of x and y: pixels, or parts of width and height.
    units: pixels
    # What a row holds. auto means samples for Tobii only.
    rows: auto
    # Whether to drop each trial's first fixation. auto does if they coincide.
    starting_fixation: auto
    # Glob patterns of image names whose rows are skipped.
    ignore_images: []
    # Skip the plausibility checks of x and y, which you confirmed.
    verified: false
    # The directory of the stimuli.
    images: null
    # A table of image, observer, order, x and y, or a tracker's export.
    fixations: null
    # Image pixels per degree of visual angle.
    px_per_degree: 24
    # Folds of the cross-validation by image.
    folds: 5
    # Scanpaths per image of MAP, ELM and nELM.
    paths: 20
    # The stimuli whose densities are plotted. Empty selects three.
    examples: []

  # The neural observer, which needs the extra neural.
  neural:
    # Train it on fixation.people and score it there. Any of datasets implies this.
    enabled: false
    # Further data sets to train on, by name, each with images, fixations, px_per_degree and any
    # format key of fixation.people. They share its number of folds.
    #   {mit: {fixations: mit/fixations.csv, images: mit/images, px_per_degree: 35}}
    datasets: {}
    # A directory with the model.safetensors of facebook/dinov2-small, in place of the download.
    backbone: null

  # Whether local BRISQUE predicts people's fixations on distorted images.
  hypothesis:
    # Subdirectories of people.images with distorted images. Empty skips the test.
    #   [Noisy, LowResolution]
    distorted: []
    # Subdirectories with undistorted images.
    controls: []
    # The grey level of bars around the images, which are masked.
    padding_grey: null
    # The sigma of the Gaussian on each log patch map.
    blur_deg: 1
    # Also test over the neural response. Needs the extra neural.
    neural: false
  # Your own models by name: saliency maps, scanpaths or a function.
  #   {edges: {function: 'my_models:find_edges'}, mine: {maps: my_maps}}
  custom: {}
