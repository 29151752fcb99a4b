import { apiKeyCases } from '../support/api-key-cases.js';

apiKeyCases(0);
