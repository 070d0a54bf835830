# kubernetes-sigs/aws-ebs-csi-driver at 429e202e, with the six hours that the docs of v1.30.0 give.
# growthTakes is the 2 s for which the driver holds a call to merge it with others.
summary: AWS EBS, which grows attached volumes once in six hours and answers every refusal with INTERNAL
driver:
  name: ebs.resizelab.io
  mode: none
  blockNodeExpansionRequired: false
  roundUpTo: 1Gi
  growthTakes: 2s
  coolDown: 6h
  tooLargeCode: INTERNAL
