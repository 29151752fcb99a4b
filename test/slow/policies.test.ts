import { policyCases } from '../support/policy-cases.js';

policyCases(150);
