// The thread that waits for the store. koffi's async calls would wait on libuv's pool instead, where four of them
// stop all file access and DNS lookups, and where a failure's message is out of reach.
import { parentPort } from 'node:worker_threads';
import { blocking } from './native.mjs';

parentPort.on('message', ([call, ...args]) => parentPort.postMessage(blocking[call](...args)));
