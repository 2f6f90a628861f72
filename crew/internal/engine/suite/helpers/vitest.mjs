// A Vitest reporter, which preload.cjs names on the command line.
const { records, write, named, builtIn } = globalThis.foremanVitest

const describe = (errors) => (errors ?? []).map((e) => [e.stack || e.message, e.diff].filter(Boolean).join('\n')).join('\n')

export default class {
  // A reporter on the command line replaces those of the config, so bring them back.
  async onInit(vitest) {
    this.vitest = vitest
    if (named) return
    const configured = [(vitest.vite ?? vitest.server).config.test?.reporters ?? []].flat()
    if (!configured.length) configured.push('default')
    const known = await builtIn()
    for (const entry of configured) {
      let [reporter, options = {}] = [entry].flat()
      if (typeof reporter === 'string') {
        const load = () => (vitest.import ? vitest.import(reporter) : vitest.runner.executeId(reporter))
        const Reporter = known[reporter] ?? (await (reporter === 'html' ? ((reporter = '@vitest/ui/reporter'), load()) : load())).default
        reporter = new Reporter(options)
      }
      vitest.reporters.push(reporter)
      await reporter.onInit?.(vitest)
    }
  }

  // Vitest 3 calls both of these, older ones the first, and newer ones the second.
  onFinished() {
    this.onTestRunEnd()
  }

  onTestRunEnd(_modules, _errors, reason) {
    if (this.ended) return
    this.ended = true
    let failed = false
    for (const module of this.vitest.state.getFiles()) {
      const file = records.relative(module.filepath)
      const suite = module.projectName ? `${file} [${module.projectName}]` : file
      const visit = (task, names) => {
        const { state, errors } = task.result ?? {}
        const name = names.join(' > ')
        failed ||= state === 'fail'
        if (!task.tasks) {
          write({ suite, file, name, status: { pass: 'passed', fail: 'failed' }[state] ?? 'skipped', output: describe(errors) })
          return
        }
        if (errors?.length) write({ suite, file, name, status: module.tasks.length ? 'failed' : 'broken', output: describe(errors) })
        for (const child of task.tasks) visit(child, [...names, child.name])
      }
      visit(module, [])
    }
    if (this.vitest.state.getUnhandledErrors().length) write({ gap: 'unexplained' })
    write(reason === 'interrupted' || (failed && this.vitest.config.bail) ? { gap: 'stopped' } : { end: true })
  }
}
