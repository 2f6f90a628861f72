// Node loads this into every process of a gate. It acts only in a test runner.
const fs = require('fs')
const Module = require('module')
const path = require('path')
const records = require('./records.cjs')

const active = () => process.env.FOREMAN_SUITE === __dirname

// Jest's --reporters would replace the project's own, so take what runCLI returns: the data of --json.
function watchJest() {
  const load = Module._load
  Module._load = function (request) {
    const loaded = load.apply(this, arguments)
    if (request !== '@jest/core' || typeof loaded.runCLI !== 'function') return loaded
    const runCLI = (argv, ...rest) => (active() ? runJest(loaded.runCLI, argv, rest) : loaded.runCLI(argv, ...rest))
    return Object.create(loaded, { runCLI: { value: runCLI, enumerable: true } })
  }
}

async function runJest(runCLI, argv, rest) {
  if (argv.listTests || argv.showConfig || argv.clearCache) return runCLI(argv, ...rest)
  process.env.FOREMAN_SUITE = ''
  const write = records.open('jest')
  const only = records.only()
  if (only && only.length) Object.assign(argv, { _: only, runTestsByPath: true, passWithNoTests: true })
  const outcome = await runCLI(argv, ...rest)
  process.env.FOREMAN_SUITE = __dirname
  const { testResults, wasInterrupted, numTotalTestSuites } = outcome.results
  for (const result of testResults) {
    const file = records.relative(result.testFilePath)
    const suite = result.displayName ? `${file} [${result.displayName.name}]` : file
    for (const test of result.testResults) {
      const status = test.status === 'passed' || test.status === 'failed' ? test.status : 'skipped'
      const name = [...test.ancestorTitles, test.title].join(' > ')
      write({ suite, file, name, status, output: test.failureMessages.join('\n') })
    }
    if (result.testExecError) {
      const status = result.testResults.length ? 'failed' : 'broken'
      write({ suite, file, status, output: result.failureMessage || result.testExecError.message })
    }
  }
  write(wasInterrupted || testResults.length < numTotalTestSuites ? { gap: 'stopped' } : { end: true })
  return outcome
}

function joinVitest() {
  const args = process.argv.slice(2)
  if (args.some((arg) => /^(bench|list|init|complete|-h|--help|-v|--version|--clearCache)$/.test(arg))) return
  process.env.FOREMAN_SUITE = ''
  globalThis.foremanVitest = {
    records,
    write: records.open('vitest'),
    named: args.some((arg) => /^--reporter(=|$)/.test(arg)),
    // Made here, since Vitest rewrites the imports of a reporter.
    builtIn: async () => {
      const require = Module.createRequire(fs.realpathSync(process.argv[1]))
      const manifest = require.resolve('vitest/package.json')
      const entry = require(manifest).exports['./reporters'] ? 'reporters.js' : 'node.js'
      return (await import(path.join(path.dirname(manifest), 'dist', entry))).ReportersMap
    },
  }
  const added = [`--reporter=${path.join(__dirname, 'vitest.mjs')}`]
  const only = records.only()
  if (only && only.length) {
    added.push(...only)
    if (!args.some((arg) => /^--pass-?with-?no-?tests/i.test(arg))) added.push('--passWithNoTests')
  }
  process.argv.splice(args.includes('--') ? 2 + args.indexOf('--') : process.argv.length, 0, ...added)
}

// node --test starts a process for each file. One that was not asked for ends at once.
function narrowNodeTest() {
  delete process.env.FOREMAN_SUITE_NODE
  const only = records.only()
  if (only && !only.includes(path.resolve(process.argv[1]))) process.exit(0)
}

if (process.env.NODE_TEST_CONTEXT && process.env.FOREMAN_SUITE_NODE === __dirname) narrowNodeTest()
else if (active() && /\/(\.bin\/vitest|vitest\/vitest\.mjs)$/.test(process.argv[1])) joinVitest()
else if (active()) watchJest()
