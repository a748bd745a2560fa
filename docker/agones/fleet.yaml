# Servers that each hold many matches. volleyd keeps the `matches` counter current.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: volley
spec:
  replicas: 2
  scheduling: Packed
  template:
    spec:
      ports:
        - { name: game, portPolicy: Dynamic, containerPort: 7777, protocol: UDP }
        - { name: http, portPolicy: Dynamic, containerPort: 7780, protocol: TCP }
      health:
        initialDelaySeconds: 5
        periodSeconds: 5
        failureThreshold: 3
      counters:
        matches: { count: 0, capacity: 100 }
      template:
        spec:
          # A Service called volley would otherwise set VOLLEY_PORT.
          enableServiceLinks: false
          terminationGracePeriodSeconds: 630
          securityContext: { fsGroup: 65532 }
          containers:
            - name: volleyd
              image: volley
              args: [--max-matches=100, --drain=600, --key-file=/secrets/key]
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
