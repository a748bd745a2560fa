# Finds a place for one match: on the fullest server that has room, else on a fresh one.
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  scheduling: Packed
  priorities:
    - { type: Counter, key: matches, order: Ascending }
  selectors:
    - gameServerState: Allocated
      matchLabels: { agones.dev/fleet: volley, volley-takes-matches: "true" }
      counters:
        matches: { minAvailable: 1 }
    - gameServerState: Ready
      matchLabels: { agones.dev/fleet: volley }
  counters:
    matches: { action: Increment, amount: 1 }
