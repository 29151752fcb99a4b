import { describe } from 'node:test';
import { asyncContract } from '../support/async-contract.js';

describe('with the memory store', () => asyncContract());
