// Breaks the netcode on purpose, a line at a time, and requires that the simulator's tests notice.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { after, test } from 'node:test';

import { BUILD, Process, folder, stopAll } from '../support/processes.js';

after(stopAll);

// What is broken; the program that must notice; the file; a line of it; and what that becomes.
const MUTANTS = [
  ['every session fails', 'netcode', 'session/receive.c',
    'if (!taken) session_fail', 'session_fail'],
  ['a wrong guess is never rolled back', 'netcode', 'wire/tick_inputs.c',
    '(uint32_t)seat)) return false;', '(uint32_t)seat)) return true;'],
  ['the server never compares hashes', 'limits', 'match/desync_check.c',
    'report->hash_chain == match_past(match, tick)->hash_chain', 'true'],
  ['a late press is lost', 'netcode', 'match/inputs.c',
    'buffer_append(&seat->late_inputs, &late, sizeof late);', ''],
  ['a late press replaces one that is on time', 'commands', 'match/inputs.c',
    ' || input_has_presses(rules, bytes)) return false;', ') return false;'],
  ['commands that a crash has lost are not sent again', 'commands', 'session/commands.c',
    '.sent_number = taken', '.sent_number = sender->sent_number'],
  ['a tick is confirmed before its commands have come', 'commands', 'session/confirm.c',
    'tick > last_final || ', ''],
  ["a client may send its partner's input", 'netcode', 'match/inputs.c',
    ' || has_foreign_input(peer, inputs)', ''],
  ['a late input is waited for without end', 'netcode', 'match/match.c',
    'waited < deadline && inputs_are_awaited', 'inputs_are_awaited'],
  ["a client's clock is never steered", 'netcode', 'session/time_sync.c',
    'clock->origin_us += clamp', '(void)clamp'],
  ['a datagram repeats no input', 'netcode', 'session/send.c',
    'datagram->input_count = session->own_tick - after;',
    'datagram->input_count = session->own_tick > after; after = session->own_tick - 1;'],
  ['a snapshot confirms the events that it skips', 'events', 'session/event_queue.c',
    'event_queue_rewind(queue, 0);', ''],
  ["events are confirmed without the server's hash", 'events', 'session/confirm.c',
    'record->server_chain == (uint32_t)session->hash_chain', 'true'],
  ['events of lost ticks are confirmed again', 'events', 'session/event_queue.c',
    'fresh.pays_debt = take_debt(queue, event);', ''],
  ['a crash forgets a pause', 'pauses', 'match/pause.c',
    'match->paused = inputs.flags & TICK_PAUSED;', 'match->paused = false;'],
  ['any instance will do', 'admission', 'match/admission.c',
    'hello->instance != applicant.match->instance', 'false'],
  ['a tick is confirmed before its join has come', 'setup', 'session/confirm.c',
    'datagram->join_number > joins_number_at', 'false && joins_number_at'],
  ['inputs that a datagram leaves out are replaced', 'transfers', 'match/inputs.c',
    'if (datagram->older_inputs_omitted && ', 'if (false && '],
  ['a lossy link gets no more repeats', 'transfers', 'session/redundancy.c',
    'redundancy->wants_every_repeat || ', ''],
  ['transfers ignore congestion', 'transfers', 'wire/congestion.c',
    'congestion->window_bytes = (uint32_t)bytes;', 'congestion->window_bytes = WINDOW_BYTES_MAX;'],
];

const COMPILE = JSON.parse(readFileSync(`${BUILD}/compile_commands.json`, 'utf8'));
const sh = (script, env) => new Process('sh', ['-ec', script], { cwd: BUILD, env }).output();

/** Builds a test program with this text in place of one file of proto/, and runs it. */
async function failuresWith(program, file, source) {
  const WORK = folder();
  writeFileSync(`${WORK}/mutant.c`, source);
  const { command } = COMPILE.find((entry) => entry.file.endsWith(`/proto/${file}`));
  const link = (await sh(`ninja -t commands -s tests/net-${program}`)).trim();
  await sh(`${command.replace(/ -MD .*/, '')} -w -c "$WORK/mutant.c" -o "$WORK/mutant.o"
    ${link.replace(/ -o \S+/, ' -o "$$WORK/tests" "$$WORK/mutant.o"')}`, { WORK });
  const run = new Process(`${WORK}/tests`, [], { env: { SEED_SHARE: '2' } });
  await run.status;
  const [, failures, errors] = run.stdout.match(/Failures: (\d+), Errors: (\d+)/);
  return Number(failures) + Number(errors);
}

test('a file that is built this way and not broken passes', async () => {
  const source = readFileSync('proto/match/pause.c', 'utf8');
  assert.equal(await failuresWith('pauses', 'match/pause.c', source), 0);
});

for (const [name, program, file, line, broken] of MUTANTS) {
  test(`it is noticed when ${name}`, async () => {
    const source = readFileSync(`proto/${file}`, 'utf8');
    assert.ok(source.includes(line), `proto/${file} no longer has: ${line}`);
    assert.notEqual(await failuresWith(program, file, source.replace(line, broken)), 0);
  });
}
