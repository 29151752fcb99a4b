import type { Command } from 'commander';
import type { Environment } from './settings/environment.js';

export const addInspectionCommands: (program: Command, env: Environment) => void = () => undefined;
