// Keeps the files of large packs in IndexedDB, by their hash, so that each is downloaded once.
//
// A page on plain http:// has IndexedDB, and lacks the Cache API. Storage may be blocked, full or
// stuck, which only costs a download. The session checks the hash of whatever is read here.

const DATABASE = 'volley files';
const VERSION = 1;

// Sizes and times have a store of their own, so that making room reads no file.
const [FILES, USES] = ['files', 'uses'];
const BYTES_MAX = 256 << 20;
const READ_TIMEOUT_MS = 10_000;

/** @typedef {{ hash: string, size: number, usedAt: number }} Use */

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const resultOf = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

/**
 * Runs `work` in one transaction, and gives undefined if anything fails.
 * @template T
 * @param {(files: IDBObjectStore, uses: IDBObjectStore) => Promise<T>} work
 */
async function withStores(work) {
  let database;
  try {
    const opening = indexedDB.open(DATABASE, VERSION);
    opening.onupgradeneeded = () => {
      opening.result.createObjectStore(FILES);
      opening.result.createObjectStore(USES, { keyPath: 'hash' });
    };
    database = await resultOf(opening);
    const transaction = database.transaction([FILES, USES], 'readwrite', { durability: 'relaxed' });
    return await work(transaction.objectStore(FILES), transaction.objectStore(USES));
  } catch {
    return undefined;
  } finally {
    database?.close(); // This waits for the transaction.
  }
}

/** Whether a read has timed out. A pack's other files must not each wait as long again. */
let isStuck = false;

/** @param {string} hash @returns {Promise<Uint8Array | undefined>} */
export async function readCachedFile(hash) {
  if (isStuck) return undefined;
  const reading = withStores(async (files, uses) => {
    const bytes = await resultOf(files.get(hash));
    if (bytes) uses.put({ hash, size: bytes.length, usedAt: Date.now() });
    return bytes;
  });
  return new Promise((resolve) => {
    const timer = setTimeout(() => {
      isStuck = true;
      resolve(undefined);
    }, READ_TIMEOUT_MS);
    reading.then((bytes) => {
      isStuck = false;
      clearTimeout(timer);
      resolve(bytes);
    });
  });
}

/**
 * Makes room by deleting the files that were used longest ago.
 * @param {string} hash @param {Uint8Array} bytes
 */
export function cacheFile(hash, bytes) {
  return withStores(async (files, uses) => {
    /** @type {Use[]} */
    const kept = await resultOf(uses.getAll());
    const others = kept.filter((use) => use.hash !== hash);
    let total = bytes.length;
    for (const use of others.sort((first, second) => second.usedAt - first.usedAt)) {
      total += use.size;
      if (total > BYTES_MAX) for (const store of [files, uses]) store.delete(use.hash);
    }
    files.put(bytes, hash);
    uses.put({ hash, size: bytes.length, usedAt: Date.now() });
  });
}
