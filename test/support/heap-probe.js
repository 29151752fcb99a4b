// Preloaded into a process under test. On SIGURG it collects the garbage, and logs what is left.
import v8 from 'node:v8';
import vm from 'node:vm';

// Node 20 keeps the optimizer's tables among ordinary objects, where they would look like a leak.
v8.setFlagsFromString('--no-opt');
v8.setFlagsFromString('--expose-gc');
const collect = vm.runInNewContext('gc');

process.on('SIGURG', () => {
  collect();
  // Finalizers run between the two, and let go of more.
  setImmediate(() => {
    collect();
    // Machine code comes and goes as the optimizer pleases.
    const spaces = v8.getHeapSpaceStatistics().filter(({ space_name }) => !/code|trusted/.test(space_name));
    const objects = spaces.reduce((sum, space) => sum + space.space_used_size, 0);
    console.error(JSON.stringify({ liveBytes: objects + process.memoryUsage().arrayBuffers }));
  });
});
