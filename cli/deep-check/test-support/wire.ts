import type { HttpResponse } from '../../../framework/switch/wire/network.ts'

export async function answer(status: number, json: unknown): Promise<HttpResponse> {
  async function* body(): HttpResponse['body'] {
    yield JSON.stringify(json)
  }
  return { status, headers: { 'content-type': 'application/json' }, body: body() }
}

export async function textOf({ body }: HttpResponse): Promise<string> {
  let text = ''
  for await (const chunk of body) text += Buffer.from(chunk).toString()
  return text
}
