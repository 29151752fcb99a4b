import { webhookCases } from '../support/webhook-cases.js';

webhookCases(0);
