import {
  status,
  type sendUnaryData,
  type Server,
  type ServerUnaryCall,
  type ServerWritableStream,
} from '@grpc/grpc-js';
import { serviceDefinition, type Decoded, type Message } from './protobuf.js';

type Request = Decoded<'grpc.health.v1.HealthCheckRequest'>;
type Response = Message<'grpc.health.v1.HealthCheckResponse'>;
type Watch = ServerWritableStream<Request, Response>;

/** gRPC's standard health check, for the server as a whole: the empty service name. */
export class HealthService {
  private readonly watches = new Set<Watch>();
  private serving = false;

  addTo(server: Server): void {
    server.addService(serviceDefinition('grpc.health.v1.Health'), {
      Check: ({ request }: ServerUnaryCall<Request, Response>, reply: sendUnaryData<Response>) => {
        if (request.service === '') reply(null, this.response());
        else reply({ code: status.NOT_FOUND, details: 'only the empty service name is known' });
      },
      Watch: (call: Watch) => {
        this.watches.add(call);
        call.once('close', () => this.watches.delete(call));
        call.write(call.request.service === '' ? this.response() : { status: 'SERVICE_UNKNOWN' });
      },
    });
  }

  setServing(serving: boolean): void {
    if (serving === this.serving) return;
    this.serving = serving;
    for (const call of this.watches) if (call.request.service === '') call.write(this.response());
  }

  close(): void {
    this.setServing(false);
    for (const call of this.watches) call.end();
    this.watches.clear();
  }

  private response(): Response {
    return { status: this.serving ? 'SERVING' : 'NOT_SERVING' };
  }
}
