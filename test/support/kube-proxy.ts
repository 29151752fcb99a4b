import { once } from 'node:events';
import net from 'node:net';

/** A TCP proxy to a loopback port, for the faults that a network can have. */
export async function startFaultProxy(targetPort: number) {
  const links = new Set<{ near: net.Socket; far: net.Socket; stalled: boolean }>();
  let refusing = false;
  let delayMs = 0;
  let gate = Promise.resolve();

  const server = net.createServer({ noDelay: true }, (near) => {
    if (refusing) return void near.resetAndDestroy();
    const far = net.connect({ host: '127.0.0.1', port: targetPort, noDelay: true });
    const link = { near, far, stalled: false };
    links.add(link);
    let replies = Promise.resolve();
    const reply = (action) => {
      const due = delayMs ? new Promise((resolve) => setTimeout(resolve, delayMs)) : undefined;
      replies = Promise.all([replies, due, gate]).then(() => void (link.stalled || action()));
    };
    near.on('data', (data) => link.stalled || far.write(data));
    far.on('data', (data) => reply(() => near.write(data)));
    far.on('close', () => reply(() => near.end()));
    near.on('close', () => {
      far.destroy();
      links.delete(link);
    });
    for (const socket of [near, far]) socket.on('error', () => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const reset = () => links.forEach(({ near }) => near.resetAndDestroy());
  return {
    port: (server.address() as net.AddressInfo).port,
    /** Resets the open connections. */
    reset,
    /** The open connections stay open but carry nothing ever again. New ones work. */
    stall: () => links.forEach((link) => (link.stalled = true)),
    /** Delays all that the server sends from now on. */
    delay: (ms: number) => void (delayMs = ms),
    /** Holds back all that the server sends, until the returned function is called. */
    hold() {
      let release;
      gate = new Promise((resolve) => (release = resolve));
      return release as () => void;
    },
    /** Resets all connections, new ones too, until the returned function is called. */
    cut() {
      refusing = true;
      reset();
      return () => void (refusing = false);
    },
    async close() {
      server.close();
      links.forEach(({ near }) => near.destroy());
      await once(server, 'close');
    },
  };
}
