# Generated from stereogaze.study.config by `make settings`. Do not edit.
$defs:
  BuiltinDatasetConfig:
    additionalProperties: false
    description: The rendered data set that runs where there is no manifest.
    properties:
      scenes:
        default: 32
        description: Scenes, of five pairs each.
        maximum: 4000
        minimum: 1
        title: Scenes
        type: integer
      seed:
        default: 0
        description: The seed of the scenes and their simulated ratings.
        minimum: 0
        title: Seed
        type: integer
    title: BuiltinDatasetConfig
    type: object
  CustomFeaturesConfig:
    additionalProperties: false
    description: A function that computes a feature group.
    properties:
      function:
        description: package.module:function.
        pattern: ^\w+(\.\w+)*:\w+(\.\w+)*$
        title: Function
        type: string
      options:
        additionalProperties: true
        default: {}
        description: Keyword arguments of the function.
        title: Options
        type: object
    required:
    - function
    title: CustomFeaturesConfig
    type: object
  CustomMatcherConfig:
    additionalProperties: false
    description: A matcher function with its options, or maps that another program computed.
    properties:
      function:
        anyOf:
        - pattern: ^\w+(\.\w+)*(:\w+(\.\w+)*)?$
          type: string
        - type: 'null'
        default: null
        description: A built-in matcher, or package.module:function.
        title: Function
      options:
        additionalProperties: true
        default: {}
        description: Keyword arguments of the function.
        title: Options
        type: object
      maps:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: The path of each map, with {id} for the pair's id.
        title: Maps
      sign:
        anyOf:
        - enum:
          - -1
          - 1
          type: integer
        - type: 'null'
        default: null
        description: Disparity is sign * (stored * scale + offset).
        title: Sign
      scale:
        anyOf:
        - exclusiveMinimum: 0
          type: number
        - type: 'null'
        default: null
        description: Pixels per stored unit.
        title: Scale
      offset:
        default: 0.0
        description: Pixels added after scaling.
        title: Offset
        type: number
      missing_value:
        anyOf:
        - type: number
        - const: auto
          type: string
        - type: 'null'
        default: auto
        description: The stored value of an unknown disparity; auto is 0 for a PNG with KITTI's scale
          of 1/256, and otherwise null.
        title: Missing Value
    title: CustomMatcherConfig
    type: object
  CustomModelConfig:
    additionalProperties: false
    description: A gaze model, given as exactly one of maps, scanpaths and function.
    properties:
      maps:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: A directory with a saliency map named after each image, or the path of each map with
          {id} for the image's name without its suffix.
        title: Maps
      scanpaths:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: A table of image, scanpath, order, x and y.
        title: Scanpaths
      table:
        anyOf:
        - $ref: '#/$defs/RecordingConfig'
        - type: 'null'
        default: null
        description: The format of scanpaths.
      function:
        anyOf:
        - pattern: ^\w+(\.\w+)*:\w+(\.\w+)*$
          type: string
        - type: 'null'
        default: null
        description: package.module:function.
        title: Function
      options:
        additionalProperties: true
        default: {}
        description: Keyword arguments of the function.
        title: Options
        type: object
      description:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: The model's text in the tables.
        title: Description
    title: CustomModelConfig
    type: object
  DatasetConfig:
    additionalProperties: false
    description: The rated stereo pairs.
    properties:
      manifest:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: A CSV or XLSX manifest; null renders the built-in set.
        title: Manifest
      width_px:
        anyOf:
        - maximum: 30000
          minimum: 16
          type: integer
        - type: 'null'
        default: null
        description: The width to which pairs are resampled; null is the most common width.
        title: Width Px
      labels:
        default: human
        description: The origin of the scores, stated on every result. The built-in set is model.
        enum:
        - human
        - model
        title: Labels
        type: string
      rated:
        default: comfort
        description: What the scores rate, stated on every result.
        enum:
        - comfort
        - quality
        title: Rated
        type: string
      higher_is_better:
        default: true
        description: Whether a higher score is better; false for a DMOS.
        title: Higher Is Better
        type: boolean
      alignment:
        default: auto
        description: auto aligns pairs whose median vertical offset is over 0.5 px before matching; none
          follows the paper.
        enum:
        - auto
        - none
        title: Alignment
        type: string
      middlebury:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: Scenes in MiddEval3's layout for Table 2; null is the Motorcycle pair.
        title: Middlebury
      ratings:
        $ref: '#/$defs/RatingsConfig'
      builtin:
        $ref: '#/$defs/BuiltinDatasetConfig'
    title: DatasetConfig
    type: object
  DisparityConfig:
    additionalProperties: false
    description: The stereo matchers.
    properties:
      algorithms:
        default:
        - dsad
        - dssim
        - dflow
        - sgbm
        - sgm
        description: Built-in or custom matchers to run.
        items:
          type: string
        minItems: 1
        title: Algorithms
        type: array
      search_range:
        anyOf:
        - maxItems: 2
          minItems: 2
          prefixItems:
          - type: integer
          - type: integer
          type: array
        - type: 'null'
        default: null
        description: The lowest and highest x_right - x_left in pixels at dataset.width_px; null is the
          paper's [-120, 90] at 1920 px, scaled to that width.
        title: Search Range
      custom:
        default: {}
        description: Your own matchers and maps, by name. Add a name to algorithms to run it.
        examples:
        - dsad15:
            function: dsad
            options:
              window: 15
        - mine:
            function: package.module:function
        - theirs:
            maps: maps/{id}.pfm
            scale: 1
            sign: -1
        patternProperties:
          ^[A-Za-z][A-Za-z0-9_-]{0,39}$:
            $ref: '#/$defs/CustomMatcherConfig'
        title: Custom
        type: object
    title: DisparityConfig
    type: object
  DisplayConfig:
    additionalProperties: false
    description: The screen on which the pairs were rated. The image fills its width.
    properties:
      width_m:
        default: 1.018
        description: The screen's width in metres.
        maximum: 100
        minimum: 0.01
        title: Width M
        type: number
      distance_m:
        default: 1.7
        description: The viewing distance in metres.
        maximum: 200
        minimum: 0.05
        title: Distance M
        type: number
    title: DisplayConfig
    type: object
  DistractionConfig:
    additionalProperties: false
    description: The experiment on how compression moves the observers.
    properties:
      images:
        default:
        - skimage:astronaut
        - skimage:camera
        - skimage:chelsea
        - skimage:clock_motion
        - skimage:coffee
        - skimage:coins
        - skimage:ihc
        - skimage:moon
        - skimage:motorcycle_left
        - skimage:rocket
        description: As fixation.images. The confidence intervals are over these.
        items:
          minLength: 1
          type: string
        minItems: 1
        title: Images
        type: array
      codecs:
        default:
        - jpeg
        - jpeg2000
        description: The codecs.
        items:
          enum:
          - jpeg
          - jpeg2000
          type: string
        minItems: 1
        title: Codecs
        type: array
      qualities:
        default:
        - 50
        - 20
        - 10
        - 5
        description: 100 always runs too, as a control.
        items:
          maximum: 100
          minimum: 1
          type: integer
        minItems: 1
        title: Qualities
        type: array
      paths:
        default: 20
        description: Scanpaths per observer and version of an image.
        maximum: 1000
        minimum: 1
        title: Paths
        type: integer
      region_share:
        default: 0.2
        description: The fraction of patches that count as most distorted.
        maximum: 0.5
        minimum: 0.01
        title: Region Share
        type: number
      blur_px:
        default: 24
        description: The sigma of the Gaussian that turns fixations into a density.
        exclusiveMinimum: 0
        title: Blur Px
        type: number
    title: DistractionConfig
    type: object
  EvaluationConfig:
    additionalProperties: false
    description: The cross-validation of each model, and the comparisons between models.
    properties:
      splits:
        default: 1000
        description: Random splits; each trains on 80% of the scenes and tests the others.
        maximum: 100000
        minimum: 1
        title: Splits
        type: integer
      seed:
        default: 0
        description: The seed of the splits and the bootstrap.
        minimum: 0
        title: Seed
        type: integer
      folds:
        default: 5
        description: Folds of the search for C and gamma in each split.
        maximum: 100
        minimum: 2
        title: Folds
        type: integer
      C:
        default:
        - 1
        - 4
        - 16
        - 64
        description: The SVR's costs.
        items:
          exclusiveMinimum: 0
          type: number
        maxItems: 30
        minItems: 1
        title: C
        type: array
      gamma:
        default:
        - 0.00390625
        - 0.015625
        - 0.0625
        - 0.25
        description: The coefficients of the SVR's RBF kernel.
        items:
          exclusiveMinimum: 0
          type: number
        maxItems: 30
        minItems: 1
        title: Gamma
        type: array
      bootstrap:
        default: 2000
        description: Bootstrap resamples of the scenes.
        maximum: 100000
        minimum: 99
        title: Bootstrap
        type: integer
      comparisons:
        anyOf:
        - enum:
          - planned
          - all
          type: string
        - items:
            maxItems: 2
            minItems: 2
            prefixItems:
            - type: string
            - type: string
            type: array
          type: array
        default: planned
        description: The pairs of models that Table 9 compares. planned tests each custom method against
          the paper's best model. A list names each model and its baseline.
        examples:
        - - - sgm:reliable
            - dflow:disparity+um+nss
        title: Comparisons
      test_sets:
        default: {}
        description: 'Other data sets on which to test the models, by name: each a study directory or
          a manifest.'
        examples:
        - phase2: ../phase2
        patternProperties:
          ^[A-Za-z0-9_-]{1,40}$:
            minLength: 1
            type: string
        title: Test Sets
        type: object
    title: EvaluationConfig
    type: object
  FeaturesConfig:
    additionalProperties: false
    description: The features from which the scores are predicted.
    properties:
      sets:
        default:
        - disparity
        - disparity+um
        - disparity+nss
        - disparity+um+nss
        - um
        - nss
        - um+nss
        - reliable
        - gaze
        description: The feature sets to evaluate on each matcher, each of groups joined by +.
        items:
          type: string
        minItems: 1
        title: Sets
        type: array
      prior_models:
        default:
        - nojiri
        - yano
        - choi
        - kim
        - park
        description: Earlier models, evaluated on dflow if it runs.
        items:
          type: string
        title: Prior Models
        type: array
      gaze:
        $ref: '#/$defs/GazeConfig'
      custom:
        default: {}
        description: Your own feature groups, by name. Use a name in sets to run it.
        examples:
        - edges:
            function: package.module:function
        patternProperties:
          ^[A-Za-z][A-Za-z0-9_-]{0,39}$:
            $ref: '#/$defs/CustomFeaturesConfig'
        title: Custom
        type: object
    title: FeaturesConfig
    type: object
  FiguresConfig:
    additionalProperties: false
    description: The figures.
    properties:
      pairs:
        default: []
        description: The ids, in quotes, shown in Figures 1 to 4; empty selects four scenes.
        items:
          type: string
        maxItems: 6
        title: Pairs
        type: array
      models:
        default: []
        description: The models in Figure 5, as matcher:feature_set; empty selects the first matcher without
          and with UM + NSS, the best model and the true disparity.
        examples:
        - - dsad:disparity
          - sgm:reliable
        items:
          type: string
        maxItems: 12
        title: Models
        type: array
      width_in:
        default: 7.13
        description: The width of the figures in inches; a column of IEEEtran is 3.48. The fixation study's
          are at least 6 wide.
        maximum: 20
        minimum: 3.25
        title: Width In
        type: number
    title: FiguresConfig
    type: object
  FixationConfig:
    additionalProperties: false
    description: The fixation study (Tu 2021).
    properties:
      images:
        default:
        - skimage:astronaut
        - skimage:chelsea
        - skimage:coffee
        description: 'The images of Figures 3, 5 and 6: files, directories, or skimage:NAME for a sample
          image of scikit-image.'
        items:
          minLength: 1
          type: string
        title: Images
        type: array
      codec:
        default: jpeg
        description: The codec of Figures 3 and 6.
        enum:
        - jpeg
        - jpeg2000
        title: Codec
        type: string
      quality:
        default: 5
        description: The JPEG quality; JPEG 2000 gets as many bytes as that JPEG.
        maximum: 100
        minimum: 1
        title: Quality
        type: integer
      fixations:
        default: 12
        description: Fixations per simulated scanpath.
        maximum: 200
        minimum: 1
        title: Fixations
        type: integer
      seed:
        default: 0
        description: The seed of the simulations and the folds.
        minimum: 0
        title: Seed
        type: integer
      vision:
        $ref: '#/$defs/VisibilityConfig'
      response:
        $ref: '#/$defs/ResponseConfig'
      distraction:
        $ref: '#/$defs/DistractionConfig'
      people:
        $ref: '#/$defs/PeopleConfig'
      neural:
        $ref: '#/$defs/NeuralConfig'
      hypothesis:
        $ref: '#/$defs/HypothesisConfig'
      custom:
        default: {}
        description: 'Your own models by name: saliency maps, scanpaths or a function.'
        examples:
        - edges:
            function: my_models:find_edges
          mine:
            maps: my_maps
        patternProperties:
          ^[A-Za-z][A-Za-z0-9_-]{0,39}$:
            $ref: '#/$defs/CustomModelConfig'
        title: Custom
        type: object
    title: FixationConfig
    type: object
  GazeConfig:
    additionalProperties: false
    description: The simulated observer of the feature group gaze.
    properties:
      paths:
        default: 10
        description: Scanpaths per pair.
        maximum: 1000
        minimum: 1
        title: Paths
        type: integer
      fixations:
        default: 12
        description: Fixations per scanpath.
        maximum: 100
        minimum: 2
        title: Fixations
        type: integer
      seed:
        default: 0
        description: The seed of the scanpaths.
        minimum: 0
        title: Seed
        type: integer
      observer:
        default: fitted
        description: The observer that predicts gaze; neural needs its extra.
        enum:
        - fitted
        - neural
        title: Observer
        type: string
    title: GazeConfig
    type: object
  HypothesisConfig:
    additionalProperties: false
    description: Whether local BRISQUE predicts people's fixations on distorted images.
    properties:
      distorted:
        default: []
        description: Subdirectories of people.images with distorted images. Empty skips the test.
        examples:
        - - Noisy
          - LowResolution
        items:
          minLength: 1
          type: string
        title: Distorted
        type: array
      controls:
        default: []
        description: Subdirectories with undistorted images.
        items:
          minLength: 1
          type: string
        title: Controls
        type: array
      padding_grey:
        anyOf:
        - maximum: 255
          minimum: 0
          type: integer
        - type: 'null'
        default: null
        description: The grey level of bars around the images, which are masked.
        title: Padding Grey
      blur_deg:
        default: 1
        description: The sigma of the Gaussian on each log patch map.
        maximum: 10
        minimum: 0
        title: Blur Deg
        type: number
      neural:
        default: false
        description: Also test over the neural response. Needs the extra neural.
        title: Neural
        type: boolean
    title: HypothesisConfig
    type: object
  NeuralConfig:
    additionalProperties: false
    description: The neural observer, which needs the extra neural.
    properties:
      enabled:
        default: false
        description: Train it on fixation.people and score it there. Any of datasets implies this.
        title: Enabled
        type: boolean
      datasets:
        default: {}
        description: Further data sets to train on, by name, each with images, fixations, px_per_degree
          and any format key of fixation.people. They share its number of folds.
        examples:
        - mit:
            fixations: mit/fixations.csv
            images: mit/images
            px_per_degree: 35
        patternProperties:
          ^[A-Za-z][A-Za-z0-9_-]{0,39}$:
            $ref: '#/$defs/TrainingSetConfig'
        title: Datasets
        type: object
      backbone:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: A directory with the model.safetensors of facebook/dinov2-small, in place of the
          download.
        title: Backbone
    title: NeuralConfig
    type: object
  PeopleConfig:
    additionalProperties: false
    description: Recorded eye movements, against which the observers are scored and refitted.
    properties:
      columns:
        additionalProperties:
          anyOf:
          - type: string
          - type: 'null'
        default: {}
        description: The file's header for image, observer, trial, order, x, y, duration or event, or
          null to ignore a column. EyeLink's and Tobii's headers need no entry.
        examples:
        - image: picture_file
          x: gaze_x
          y: gaze_y
        propertyNames:
          enum:
          - image
          - observer
          - trial
          - order
          - x
          - y
          - duration
          - event
        title: Columns
        type: object
      screen_px:
        anyOf:
        - maxItems: 2
          minItems: 2
          prefixItems:
          - minimum: 1
            type: integer
          - minimum: 1
            type: integer
          type: array
        - type: 'null'
        default: null
        description: The screen's width and height, if x and y refer to it and not to the image.
        title: Screen Px
      placement:
        anyOf:
        - enum:
          - centre
          - fit
          - stretch
          type: string
        - maxItems: 4
          minItems: 4
          prefixItems:
          - type: number
          - type: number
          - exclusiveMinimum: 0
            type: number
          - exclusiveMinimum: 0
            type: number
          type: array
        default: centre
        description: 'The image on the screen: centred at its own size, scaled to fit, stretched to fill,
          or in the rectangle [left, top, width, height].'
        title: Placement
      origin:
        default: top_left
        description: The origin of x and y. From the last two, y points up.
        enum:
        - top_left
        - centre
        - bottom_left
        title: Origin
        type: string
      units:
        default: pixels
        description: 'The units of x and y: pixels, or parts of width and height.'
        enum:
        - pixels
        - fraction
        - percent
        title: Units
        type: string
      rows:
        default: auto
        description: What a row holds. auto means samples for Tobii only.
        enum:
        - auto
        - fixations
        - samples
        title: Rows
        type: string
      starting_fixation:
        default: auto
        description: Whether to drop each trial's first fixation. auto does if they coincide.
        enum:
        - auto
        - drop
        - keep
        title: Starting Fixation
        type: string
      ignore_images:
        default: []
        description: Glob patterns of image names whose rows are skipped.
        items:
          type: string
        title: Ignore Images
        type: array
      verified:
        default: false
        description: Skip the plausibility checks of x and y, which you confirmed.
        title: Verified
        type: boolean
      images:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: The directory of the stimuli.
        title: Images
      fixations:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: A table of image, observer, order, x and y, or a tracker's export.
        title: Fixations
      px_per_degree:
        default: 24
        description: Image pixels per degree of visual angle.
        exclusiveMinimum: 0
        title: Px Per Degree
        type: number
      folds:
        default: 5
        description: Folds of the cross-validation by image.
        maximum: 20
        minimum: 2
        title: Folds
        type: integer
      paths:
        default: 20
        description: Scanpaths per image of MAP, ELM and nELM.
        maximum: 1000
        minimum: 1
        title: Paths
        type: integer
      examples:
        default: []
        description: The stimuli whose densities are plotted. Empty selects three.
        items:
          type: string
        title: Examples
        type: array
    title: PeopleConfig
    type: object
  RatingsConfig:
    additionalProperties: false
    description: Raw ratings, from which the scores are computed in place of the manifest's mos.
    properties:
      sheet:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: A CSV or XLSX file with a column per rater, or a row per rater or rating.
        title: Sheet
      scale:
        anyOf:
        - maxItems: 2
          minItems: 2
          prefixItems:
          - type: number
          - type: number
          type: array
        - type: 'null'
        default: null
        description: The lowest and highest valid rating; null infers them.
        title: Scale
      missing_values:
        default: []
        description: The codes of a missing rating.
        items:
          type: number
        title: Missing Values
        type: array
      exclude:
        default: []
        description: Raters and columns to omit, in quotes.
        items:
          type: string
        title: Exclude
        type: array
      screening:
        default: correlation
        description: The correlation method of ITU-R BT.500, or none.
        enum:
        - correlation
        - none
        title: Screening
        type: string
      max_threshold:
        default: 0.7
        description: A rater whose correlation with the mean ratings reaches this is retained.
        maximum: 1
        minimum: 0
        title: Max Threshold
        type: number
      alpha:
        anyOf:
        - exclusiveMaximum: 1
          exclusiveMinimum: 0
          type: number
        - type: 'null'
        default: 0.05
        description: The level at which a dropped rater's correlation must also be significantly below
          the median; null applies the rule of BT.500 alone.
        title: Alpha
    title: RatingsConfig
    type: object
  RecordingConfig:
    additionalProperties: false
    description: The format of a fixation file.
    properties:
      columns:
        additionalProperties:
          anyOf:
          - type: string
          - type: 'null'
        default: {}
        description: The file's header for image, observer, trial, order, x, y, duration or event, or
          null to ignore a column. EyeLink's and Tobii's headers need no entry.
        examples:
        - image: picture_file
          x: gaze_x
          y: gaze_y
        propertyNames:
          enum:
          - image
          - observer
          - trial
          - order
          - x
          - y
          - duration
          - event
        title: Columns
        type: object
      screen_px:
        anyOf:
        - maxItems: 2
          minItems: 2
          prefixItems:
          - minimum: 1
            type: integer
          - minimum: 1
            type: integer
          type: array
        - type: 'null'
        default: null
        description: The screen's width and height, if x and y refer to it and not to the image.
        title: Screen Px
      placement:
        anyOf:
        - enum:
          - centre
          - fit
          - stretch
          type: string
        - maxItems: 4
          minItems: 4
          prefixItems:
          - type: number
          - type: number
          - exclusiveMinimum: 0
            type: number
          - exclusiveMinimum: 0
            type: number
          type: array
        default: centre
        description: 'The image on the screen: centred at its own size, scaled to fit, stretched to fill,
          or in the rectangle [left, top, width, height].'
        title: Placement
      origin:
        default: top_left
        description: The origin of x and y. From the last two, y points up.
        enum:
        - top_left
        - centre
        - bottom_left
        title: Origin
        type: string
      units:
        default: pixels
        description: 'The units of x and y: pixels, or parts of width and height.'
        enum:
        - pixels
        - fraction
        - percent
        title: Units
        type: string
      rows:
        default: auto
        description: What a row holds. auto means samples for Tobii only.
        enum:
        - auto
        - fixations
        - samples
        title: Rows
        type: string
      starting_fixation:
        default: auto
        description: Whether to drop each trial's first fixation. auto does if they coincide.
        enum:
        - auto
        - drop
        - keep
        title: Starting Fixation
        type: string
      ignore_images:
        default: []
        description: Glob patterns of image names whose rows are skipped.
        items:
          type: string
        title: Ignore Images
        type: array
      verified:
        default: false
        description: Skip the plausibility checks of x and y, which you confirmed.
        title: Verified
        type: boolean
    title: RecordingConfig
    type: object
  ResponseConfig:
    additionalProperties: false
    description: The response map. The last four apply to Figure 6 and to the distraction experiment.
    properties:
      beta:
        default: 1
        description: The exponent of contrast.
        maximum: 20
        minimum: 0
        title: Beta
        type: number
      gamma:
        default: 1
        description: The exponent of luminance.
        maximum: 20
        minimum: 0
        title: Gamma
        type: number
      eta:
        default: 1
        description: The exponent of entropy.
        maximum: 20
        minimum: 0
        title: Eta
        type: number
      tau:
        default: 1
        description: The exponent of local BRISQUE.
        maximum: 20
        minimum: 0
        title: Tau
        type: number
      equalise:
        default: true
        description: Equalise the response's histogram before BRISQUE multiplies it.
        title: Equalise
        type: boolean
      brisque_floor:
        default: 1
        description: The minimum BRISQUE score in that product.
        maximum: 20
        minimum: 0
        title: Brisque Floor
        type: number
      brisque_window_px:
        default: 64
        description: The window around each patch.
        maximum: 256
        minimum: 32
        multipleOf: 32
        title: Brisque Window Px
        type: integer
    title: ResponseConfig
    type: object
  TrainingSetConfig:
    additionalProperties: false
    description: An eye-tracking data set, with the keys of fixation.people for its format.
    properties:
      columns:
        additionalProperties:
          anyOf:
          - type: string
          - type: 'null'
        default: {}
        description: The file's header for image, observer, trial, order, x, y, duration or event, or
          null to ignore a column. EyeLink's and Tobii's headers need no entry.
        examples:
        - image: picture_file
          x: gaze_x
          y: gaze_y
        propertyNames:
          enum:
          - image
          - observer
          - trial
          - order
          - x
          - y
          - duration
          - event
        title: Columns
        type: object
      screen_px:
        anyOf:
        - maxItems: 2
          minItems: 2
          prefixItems:
          - minimum: 1
            type: integer
          - minimum: 1
            type: integer
          type: array
        - type: 'null'
        default: null
        description: The screen's width and height, if x and y refer to it and not to the image.
        title: Screen Px
      placement:
        anyOf:
        - enum:
          - centre
          - fit
          - stretch
          type: string
        - maxItems: 4
          minItems: 4
          prefixItems:
          - type: number
          - type: number
          - exclusiveMinimum: 0
            type: number
          - exclusiveMinimum: 0
            type: number
          type: array
        default: centre
        description: 'The image on the screen: centred at its own size, scaled to fit, stretched to fill,
          or in the rectangle [left, top, width, height].'
        title: Placement
      origin:
        default: top_left
        description: The origin of x and y. From the last two, y points up.
        enum:
        - top_left
        - centre
        - bottom_left
        title: Origin
        type: string
      units:
        default: pixels
        description: 'The units of x and y: pixels, or parts of width and height.'
        enum:
        - pixels
        - fraction
        - percent
        title: Units
        type: string
      rows:
        default: auto
        description: What a row holds. auto means samples for Tobii only.
        enum:
        - auto
        - fixations
        - samples
        title: Rows
        type: string
      starting_fixation:
        default: auto
        description: Whether to drop each trial's first fixation. auto does if they coincide.
        enum:
        - auto
        - drop
        - keep
        title: Starting Fixation
        type: string
      ignore_images:
        default: []
        description: Glob patterns of image names whose rows are skipped.
        items:
          type: string
        title: Ignore Images
        type: array
      verified:
        default: false
        description: Skip the plausibility checks of x and y, which you confirmed.
        title: Verified
        type: boolean
      images:
        description: The directory of the stimuli.
        minLength: 1
        title: Images
        type: string
      fixations:
        description: The fixation file.
        minLength: 1
        title: Fixations
        type: string
      px_per_degree:
        description: Image pixels per degree of visual angle.
        exclusiveMinimum: 0
        title: Px Per Degree
        type: number
    required:
    - images
    - fixations
    - px_per_degree
    title: TrainingSetConfig
    type: object
  VisibilityConfig:
    additionalProperties: false
    description: The constants of the MAP, ELM and nELM observers.
    properties:
      patch_px:
        default: 16
        description: The side of a patch.
        maximum: 128
        minimum: 4
        title: Patch Px
        type: integer
      peak:
        default: 5
        description: The visibility d' at the point of gaze.
        exclusiveMinimum: 0
        title: Peak
        type: number
      sigma_px:
        default: 50
        description: The standard deviation of the visibility and of inhibition of return.
        exclusiveMinimum: 0
        maximum: 2000
        title: Sigma Px
        type: number
      floor:
        default: 0.01
        description: The minimum visibility.
        exclusiveMinimum: 0
        title: Floor
        type: number
      memory:
        default: 8
        description: The number of past fixations that inhibit a return.
        maximum: 200
        minimum: 0
        title: Memory
        type: integer
      contrast_floor:
        default: 0.01
        description: The minimum contrast by which nELM divides.
        exclusiveMinimum: 0
        title: Contrast Floor
        type: number
    title: VisibilityConfig
    type: object
additionalProperties: false
description: The settings of stereogaze. Paths are relative to the working directory.
properties:
  dataset:
    $ref: '#/$defs/DatasetConfig'
  display:
    $ref: '#/$defs/DisplayConfig'
  disparity:
    $ref: '#/$defs/DisparityConfig'
  features:
    $ref: '#/$defs/FeaturesConfig'
  evaluation:
    $ref: '#/$defs/EvaluationConfig'
  figures:
    $ref: '#/$defs/FiguresConfig'
  results:
    default: results
    description: The output directory.
    minLength: 1
    title: Results
    type: string
  batch_size:
    default: 100
    description: The maximum number of pairs or images in one job.
    maximum: 1000
    minimum: 1
    title: Batch Size
    type: integer
  python_path:
    default:
    - .
    description: Directories with your own Python modules.
    items:
      minLength: 1
      type: string
    title: Python Path
    type: array
  fixation:
    $ref: '#/$defs/FixationConfig'
title: Config
type: object
