# Servers that each hold many matches, and hand them to each other. docs/fleet.md says what to make
# first: the image, a Redis, and the Secret `volley`.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: volley
spec:
  replicas: 2
  # The emptiest servers go first. A Packed Fleet goes by nodes, and so counts full servers as spare.
  scheduling: Distributed
  priorities:
    - { type: Counter, key: matches, order: Descending }
  # A server that a rollout or a scale-down wants gone sees this, hands its matches over, and exits.
  allocationOverflow:
    labels: { volley-takes-matches: "false" }
  template:
    metadata:
      labels: { volley-takes-matches: "true" }
    spec:
      # volleyd advertises these two by their names.
      ports:
        - { name: game, portPolicy: Dynamic, containerPort: 7777, protocol: UDP }
        - { name: http, portPolicy: Dynamic, containerPort: 7780, protocol: TCP }
      health:
        initialDelaySeconds: 5
        periodSeconds: 5
        failureThreshold: 3
      counters:
        matches: { count: 0, capacity: 300 }
      # An evicted server hands its matches over. Without --fleet-file, make this Never.
      eviction:
        safe: Always
      template:
        spec:
          # A Service called volley would otherwise set VOLLEY_PORT.
          enableServiceLinks: false
          # The drain is for matches that have nowhere to go. Autoscalers wait ten minutes at most.
          terminationGracePeriodSeconds: 570
          securityContext: { fsGroup: 65532 }
          # Pods still fill few nodes, as those of a Packed Fleet do.
          affinity:
            podAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
                - weight: 100
                  podAffinityTerm:
                    topologyKey: kubernetes.io/hostname
                    labelSelector:
                      matchLabels: { agones.dev/role: gameserver }
          containers:
            - name: volleyd
              # Put your own here: no registry has this image until you have pushed it.
              image: registry.example/volley:1
              args:
                - --max-matches=300
                - --drain=540
                - --fleet-file=/secrets/redis
                - --key-file=/secrets/key
                - --admin-secret-file=/secrets/admin
                - --admin-port=7790
              # The admin API and the metrics are on the pod's own address, and on no port of its node.
              ports:
                - { name: admin, containerPort: 7790 }
              securityContext:
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
              resources:
                requests: { cpu: "1", memory: 512Mi }
              volumeMounts:
                - { name: data, mountPath: /data }
                - { name: secrets, mountPath: /secrets, readOnly: true }
          volumes:
            - { name: data, emptyDir: {} }
            - { name: secrets, secret: { secretName: volley } }
