repo:
  namespace: echofield
  api: v2.0
