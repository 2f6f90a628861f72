// A reporter for node --test. It prints nothing.
const path = require('path')
const records = require('./records.cjs')

module.exports = async function* (events) {
  const write = records.open('node')
  const only = records.only()
  const names = [] // of the tests that enclose the next result
  const printed = new Map() // the start of each file's stderr
  const reported = new Set() // the files that had a test
  for await (const { type, data } of events) {
    const absolute = data.file && path.resolve(data.file.replace(/^file:\/\//, ''))
    if (type === 'test:stderr') printed.set(absolute, ((printed.get(absolute) ?? '') + data.message).slice(0, 8192))
    if (type === 'test:start') names.splice(data.nesting, Infinity, data.name)
    if (type !== 'test:pass' && type !== 'test:fail') continue
    const file = absolute ? records.relative(absolute) : ''
    const error = data.details?.error
    if (data.nesting === 0 && path.resolve(data.name) === absolute) {
      // The file itself: it has no tests, or its process failed.
      if (error && reported.has(file)) write({ gap: 'stopped' })
      if (error) write({ suite: file, file, status: reported.has(file) ? 'failed' : 'broken', output: printed.get(absolute) || error.message })
      else if (!only || only.includes(absolute)) write({ suite: file, file, status: 'passed' })
      continue
    }
    reported.add(file)
    if (data.details?.type === 'suite' && (!error || error.failureType === 'subtestsFailed')) continue
    const status = (data.skip ?? false) !== false || (data.todo ?? false) !== false ? 'skipped' : error ? 'failed' : 'passed'
    const name = [...names.slice(0, data.nesting), data.name].join(' > ')
    write({ suite: file, file, name, status, output: error && String(error.cause?.stack ?? error.message) })
  }
  write({ end: true })
}
