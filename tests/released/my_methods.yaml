disparity:
  algorithms: [dsad, dsad15, smooth, theirs]
  custom:
    dsad15: {function: dsad, options: {window: 15}}
    smooth: {function: "my_methods:smooth_sad", options: {size: 9}}
    theirs: {maps: "maps/{id}.pfm", sign: -1, scale: 1}
features:
  sets: [disparity, disparity+edges]
  custom:
    edges: {function: "my_methods:depth_edges", options: {step: 2}}
