# The libraries that read HTTP and WebSocket. Debian 12 has a pkg-config file for neither.
# wslay 1.1.1 is not checked for, since its header gives an older version than its own.
http_system_deps = [cc.find_library('wslay', has_headers: 'wslay/wslay.h')]

lowest_llhttp = '>= 8.1'
llhttp = dependency('libllhttp', version: lowest_llhttp, required: false)
if llhttp.found()
  http_system_deps += llhttp
  llhttp_headers = []
  llhttp_objects = []
  subdir_done()
endif

# Debian 12 has llhttp only as C source, in the package node-llhttp.
llhttp_folder = '/usr/share/include/llhttp'
assert(
  import('fs').is_dir(llhttp_folder),
  'volleyd needs llhttp: install libllhttp-dev, or on Debian 12 node-llhttp',
)
llhttp_headers = declare_dependency(compile_args: '-isystem' + llhttp_folder)
llhttp_version = []
foreach part : ['MAJOR', 'MINOR']
  llhttp_version += cc.get_define(
    'LLHTTP_VERSION_' + part,
    prefix: '#include <llhttp.h>',
    dependencies: llhttp_headers,
  )
endforeach
assert('.'.join(llhttp_version).version_compare(lowest_llhttp), 'volleyd needs llhttp ' + lowest_llhttp)
llhttp_objects = static_library(
  'llhttp',
  '/usr/share/llhttp/api.c',
  '/usr/share/llhttp/http.c',
  '/usr/share/llhttp/llhttp.c',
  c_args: '-w',
  dependencies: llhttp_headers,
).extract_all_objects(recursive: false)
