import { policyCases } from '../support/policy-cases.js';

policyCases(0);
