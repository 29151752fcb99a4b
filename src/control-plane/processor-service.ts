import { status, type Server } from '@grpc/grpc-js';
import type { Hook } from '../activator/hook.js';
import type { ProcessingStream, Processors } from '../auth/processing.js';
import { PROCESSOR_KEY } from '../auth/protocol.js';
import type { ExternalProcessorHandlers } from '../generated/envoy/service/ext_proc/v3/ExternalProcessor.js';
import { serviceDefinition } from '../xds/protobuf.js';

/** The handler that the hook would give a server of its own. */
function handlerOf(hook: Hook): Processors['hook'] {
  let handler: Processors['hook'];
  const addService = (_definition: unknown, { Process }: ExternalProcessorHandlers): void => {
    handler = Process;
  };
  hook.addTo({ addService } as unknown as Server);
  return handler;
}

/** The one ext_proc service. It hands each stream to the processor that Envoy names. */
export function processorService(hook: Hook, others: Processors): { addTo(server: Server): void } {
  const processors = new Map(Object.entries({ hook: handlerOf(hook), ...others }));
  const Process = (stream: ProcessingStream): void => {
    const name = String(stream.metadata.get(PROCESSOR_KEY)[0]);
    const processor = processors.get(name);
    if (processor) processor(stream);
    else stream.emit('error', { code: status.UNIMPLEMENTED, details: `there is no processor named ${name}` });
  };
  return {
    addTo: (server) =>
      server.addService(serviceDefinition('envoy.service.ext_proc.v3.ExternalProcessor'), { Process }),
  };
}
