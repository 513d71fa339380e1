import asyncio

import msgspec


def as_lines(posts):
    return msgspec.json.Encoder().encode_lines(posts.to_pylist())


async def send(client, posts):
    async with client.post("/posts", data=as_lines(posts)) as response:
        assert response.status == 200, await response.text()
        return await response.json()


async def get(client, path, **params):
    async with client.get(path, params=params) as response:
        assert response.status == 200, await response.text()
        return await response.json(content_type=None)


async def eventually(check):
    """Waits until the coroutine function returns something true."""
    async with asyncio.timeout(60):
        while not (value := await check()):
            await asyncio.sleep(0.05)
    return value


def port_of(url):
    return int(url.rpartition(":")[2])
