project('starcatch', 'c', default_options: ['c_std=c99', 'warning_level=2'])

volley = dependency('volley')
rules = static_library('rules', 'rules.c', dependencies: volley)
server = executable('starcatchd', 'server.c', link_with: rules, dependencies: volley)
tool = executable('starcatch', 'tool.c', link_with: rules, dependencies: volley)
client = executable('starcatch-client', 'client.c', link_with: rules, dependencies: volley)

# The same tools, with one field left out of the snapshot.
buggy = executable('starcatch-buggy', 'tool.c', 'rules.c', c_args: '-DPLANT_BUG', dependencies: volley)

test('play', find_program('test.sh'), args: [server, tool, client, buggy], timeout: 120)
