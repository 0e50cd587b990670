"""Trading the token for a cookie, which pictures and videos can send and scripts cannot read."""

from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Request
from starlette.responses import Response

from pipeline.web.guard import cookie_for, same

router = APIRouter(tags=["login"])

_KEPT_S = 90 * 86_400


@router.post("/api/login", status_code=204)
async def log_in(request: Request, token: Annotated[str, Body(embed=True, max_length=1000)]) -> Response:
    response = Response(status_code=204)
    if expected := request.app.state.access.token:
        if not same(token.strip(), expected):
            raise HTTPException(401, "That is not this console's token. The log says where it is kept.")
        secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(*cookie_for(expected), _KEPT_S, httponly=True, samesite="strict", secure=secure)
    return response
