/** Loaded ahead of a supervised command. Node gives a crash status 1, which is also that of a bad setting. */
const EX_SOFTWARE = 70;

process.on('uncaughtException', (error) => {
  console.error(error);
  process.exit(EX_SOFTWARE);
});
