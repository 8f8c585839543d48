# The labels of the two kinds of runner that the workflows name.
self-hosted-runner:
  labels: [plan, apply]
