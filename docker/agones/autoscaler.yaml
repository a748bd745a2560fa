# Keeps room for 600 more matches than are running. That must last until a new pod is Ready.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: volley
spec:
  fleetName: volley
  policy:
    type: Counter
    counter:
      key: matches
      bufferSize: 600
      minCapacity: 900
      maxCapacity: 60000
  sync:
    type: FixedInterval
    fixedInterval: { seconds: 5 }
