# Finds a place for one match: on the fullest server that has room, else on a fresh one.
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  # With priorities, this goes by them alone.
  scheduling: Distributed
  priorities:
    - { type: Counter, key: matches, order: Ascending }
  selectors:
    - gameServerState: Allocated
      matchLabels: { agones.dev/fleet: volley, volley-takes-matches: "true" }
      counters:
        matches: { minAvailable: 1 }
    - gameServerState: Ready
      matchLabels: { agones.dev/fleet: volley, volley-takes-matches: "true" }
      counters:
        matches: { minAvailable: 1 }
    # A rollout may want every server gone before the first new one is Ready.
    - gameServerState: Allocated
      matchLabels: { agones.dev/fleet: volley }
      counters:
        matches: { minAvailable: 1 }
  counters:
    matches: { action: Increment, amount: 1 }
