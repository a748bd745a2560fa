# A cross build has no zlib: its host inflates for it.
zlib_dep = portable_only ? declare_dependency() : dependency('zlib')

proto_parts = [rules_dep, hash_dep, zlib_dep, m_dep]
subdir('desync')
subdir('fleet')
proto_lib = static_library(
  'proto',
  'match/admission.c',
  'match/commands.c',
  'match/datagram.c',
  'match/desync_check.c',
  'match/files.c',
  'match/history.c',
  'match/inputs.c',
  'match/match.c',
  'match/pause.c',
  'match/receive.c',
  'match/report.c',
  'match/seats.c',
  'match/send.c',
  'replay/playback.c',
  'replay/record.c',
  'replay/replay.c',
  'replay/rerun.c',
  'sandbox/access.c',
  'sandbox/manifest.c',
  'sandbox/script_call.c',
  'session/commands.c',
  'session/confirm.c',
  'session/connection.c',
  'session/desync_evidence.c',
  'session/download.c',
  'session/event_queue.c',
  'session/offline.c',
  'session/options.c',
  'session/predict.c',
  'session/receive.c',
  'session/redundancy.c',
  'session/send.c',
  'session/session.c',
  'session/state_ring.c',
  'session/time_sync.c',
  'timeline/blake2b.c',
  'timeline/blob.c',
  'timeline/bot.c',
  'timeline/commands.c',
  'timeline/hash_chain.c',
  'timeline/joins.c',
  'timeline/pack.c',
  'timeline/save.c',
  'timeline/snapshot.c',
  'timeline/timeline.c',
  'wire/buffer.c',
  'wire/build.c',
  'wire/command.c',
  'wire/compress.c',
  'wire/congestion.c',
  'wire/datagram.c',
  'wire/evidence.c',
  'wire/hello.c',
  'wire/input_deltas.c',
  'wire/message.c',
  'wire/refusal.c',
  'wire/rules.c',
  'wire/setup.c',
  'wire/stream.c',
  'wire/text.c',
  'wire/tick_inputs.c',
  'wire/transfer.c',
  'wire/wire.c',
  desync_sources,
  fleet_sources,
  c_args: portable_only ? [] : ['-DVOLLEY_ZLIB'],
  dependencies: proto_parts,
)
proto_dep = declare_dependency(link_with: proto_lib, dependencies: proto_parts)
subdir('sandbox')
if portable_only
  subdir_done()
endif

# Apart, so that a session on a transport of one's own needs neither cJSON nor libsodium.
token_parts = [proto_dep, dependency('libcjson', include_type: 'system'), dependency('libsodium')]
token_lib = static_library(
  'token',
  'wire/encryption.c',
  'wire/json.c',
  'wire/token.c',
  dependencies: token_parts,
)
token_dep = declare_dependency(link_with: token_lib, dependencies: token_parts)
