host_sources += files(
  'address.c',
  'endpoint.c',
  'inspect.c',
  'receive_batch.c',
  'resend.c',
  'send_batch.c',
  host_machine.system() == 'linux' ? 'socket_linux.c' : 'socket_portable.c',
)
