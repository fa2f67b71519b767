// Small Python services, laid out as real ones are, each with the `[service]` table that `init` must write for it.

const MODEL = `from openai import OpenAI

client = OpenAI()
PROMPT = {"role": "system", "content": "You handle refunds."}

def complete(messages):
    return client.chat.completions.create(model="gpt-4o-mini", messages=[PROMPT, *messages]).choices[0].message.content

def pieces(messages):
    for chunk in client.chat.completions.create(model="gpt-4o-mini", messages=[PROMPT, *messages], stream=True):
        if chunk.choices and chunk.choices[0].delta.content:
            yield chunk.choices[0].delta.content
`;
const FASTAPI = { "requirements.txt": "fastapi\nuvicorn\nopenai\n" };
const url = (path) => `http://127.0.0.1:{{port}}${path}`;

export const PYTHON_SERVICES = {
  "FastAPI in one file": {
    files: {
      ...FASTAPI,
      "agent.py": MODEL,
      "main.py": `from fastapi import FastAPI
from pydantic import BaseModel
from agent import complete

app = FastAPI()
sessions = {}

class Feedback(BaseModel):
    text: str

class ChatRequest(BaseModel):
    """What the page sends.
    history: is kept here.
    """
    session_id: str
    message: str
    locale: str = "en"  # the user's own

@app.post("/chat/feedback")
def feedback(body: Feedback):
    return {"message": "Thanks."}

# @app.post("/old-chat")
@app.post("/chat")
def chat(body: ChatRequest):
    history = sessions.setdefault(body.session_id, [])
    history.append({"role": "user", "content": body.message})
    history.append({"role": "assistant", "content": complete(history)})
    return {"session_id": body.session_id, "reply": history[-1]["content"]}
`,
    },
    service: {
      command: "python3 -m uvicorn main:app --port {{port}}",
      url: url("/chat"),
      body: { message: "{{input}}", session_id: "{{session}}" },
      output: "reply",
    },
  },
  "FastAPI with routers in routers, which names its own sessions": {
    files: {
      ...FASTAPI,
      "src/shop/__init__.py": "",
      "src/shop/llm.py": MODEL,
      "src/shop/config.py": 'class Settings:\n    API_V1: str = "/api/v1"\n\nsettings = Settings()\n',
      "src/shop/schemas.py": `from pydantic import BaseModel

class Base(BaseModel):
    conversation_id: str | None = None

class Question(Base):
    query: str

class Answer(Base):
    answer: str
`,
      "src/shop/main.py": `from fastapi import FastAPI
from shop.api.router import api_router
from shop.config import settings

def create_app() -> FastAPI:
    application = FastAPI(title="Shop")
    application.include_router(api_router, prefix=settings.API_V1)
    return application
`,
      "src/shop/api/router.py": `from fastapi import APIRouter
from . import orders, support

api_router = APIRouter()
api_router.include_router(orders.router, prefix="/orders")
api_router.include_router(support.router, tags=["support"])
`,
      "src/shop/api/orders.py":
        'from fastapi import APIRouter\n\nrouter = APIRouter()\n\n@router.post("/")\ndef order():\n    return {}\n',
      "src/shop/api/support.py": `from uuid import uuid4
from fastapi import APIRouter
from shop.llm import complete
from shop.schemas import Answer, Question

router = APIRouter(
    prefix="/support",
)
threads = {}

@router.post(
    "/",
    response_model=Answer,
)
async def support(
    question: Question,
):
    key = question.conversation_id if question.conversation_id in threads else uuid4().hex
    thread = threads.setdefault(key, [])
    thread.append({"role": "user", "content": question.query})
    thread.append({"role": "assistant", "content": complete(thread)})
    return Answer(conversation_id=key, answer=thread[-1]["content"])
`,
    },
    service: {
      command: "python3 -m uvicorn shop.main:create_app --factory --app-dir src --port {{port}}",
      url: url("/api/v1/support/"),
      body: { query: "{{input}}", conversation_id: "{{session}}" },
      output: "answer",
      session: "conversation_id",
    },
  },
  "FastAPI that streams events": {
    files: {
      ...FASTAPI,
      "app/llm.py": MODEL,
      "app/main.py": `import json
from fastapi import FastAPI, Request
from fastapi.responses import StreamingResponse
from app.llm import pieces

app = FastAPI()

def events(messages):
    yield f"data: {json.dumps({'type': 'status', 'content': 'Thinking'})}\\n\\n"
    for piece in pieces(messages):
        yield f"data: {json.dumps({'type': 'token', 'content': piece})}\\n\\n"
    yield "data: [DONE]\\n\\n"

@app.post("/chat/stream")
async def stream(request: Request):
    data = await request.json()
    return StreamingResponse(events(data["messages"]), media_type="text/event-stream")
`,
    },
    service: {
      command: "python3 -m uvicorn app.main:app --port {{port}}",
      url: url("/chat/stream"),
      body: { messages: "{{messages}}" },
      event: "token",
      output: "content",
    },
  },
  Starlette: {
    files: {
      "requirements.txt": "starlette\nuvicorn\nopenai\n",
      "backend/llm.py": MODEL,
      "backend/server.py": `from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route
from llm import complete

async def talk(request):
    payload = await request.json()
    return JSONResponse({"text": complete(payload["messages"])})

app = Starlette(routes=[Route("/talk", talk, methods=["POST"])])
`,
    },
    service: {
      command: "python3 -m uvicorn server:app --app-dir backend --port {{port}}",
      url: url("/talk"),
      body: { messages: "{{messages}}" },
      output: "text",
    },
  },
  "Flask with a blueprint": {
    files: {
      "requirements.txt": "Flask\nopenai\n",
      "helpdesk/llm.py": MODEL,
      "helpdesk/__init__.py": `from flask import Flask

def create_app():
    app = Flask(__name__)
    from .views import bp as views_bp
    app.register_blueprint(views_bp, url_prefix="/api")
    return app
`,
      "helpdesk/views.py": `from flask import Blueprint, jsonify, request
from .llm import complete

bp = Blueprint('views', __name__, url_prefix='/unused')
chats = {}

@bp.route('/ask', methods=['GET', 'POST'])
def ask():
    data = request.get_json(force=True)
    if not data.get('question'):
        return jsonify({'message': 'No question.'}), 400
    chat = chats.setdefault(data.get('chatId'), [])
    chat.append({'role': 'user', 'content': data['question']})
    chat.append({'role': 'assistant', 'content': complete(chat)})
    return jsonify({'ok': True, 'result': chat[-1]['content']})
`,
    },
    service: {
      command: "python3 -m flask --app helpdesk/__init__.py run --no-reload --port {{port}}",
      url: url("/api/ask"),
      body: { question: "{{input}}", chatId: "{{session}}" },
      output: "result",
    },
  },
  "Flask with a form, saved on Windows": {
    files: {
      "requirements.txt": "flask\r\nopenai\r\n",
      "my bot/llm.py": MODEL,
      "my bot/app.py": `\ufefffrom flask import Flask, request
from llm import complete

app = Flask(__name__)

@app.post("/get")
def answer():
    return complete([{"role": "user", "content": request.form["msg"]}])
`.replaceAll("\n", "\r\n"),
    },
    service: {
      command: ["python3", "-m", "flask", "--app", "my bot/app.py", "run", "--no-reload", "--port", "{{port}}"],
      url: url("/get"),
      headers: { "content-type": "application/x-www-form-urlencoded" },
      body: { msg: "{{input}}" },
    },
  },
  Django: {
    files: {
      "requirements.txt": "Django\nopenai\n",
      "manage.py": `import os
from django.core.management import execute_from_command_line

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "mysite.settings")
execute_from_command_line()
`,
      "mysite/settings.py": 'DEBUG = True\nSECRET_KEY = "none"\nROOT_URLCONF = "mysite.urls"\n',
      "mysite/urls.py": `from django.urls import include, path

urlpatterns = [
    path("shop/", include("shop.urls")),
    path("api/", include("helper.urls")),
]
`,
      "shop/urls.py": "urlpatterns = []\n",
      "helper/llm.py": MODEL,
      "helper/urls.py": `from django.urls import path
from . import views

urlpatterns = [
    path("chat/", views.page, name="page"),
    path("respond/", views.respond, name="respond"),
]
`,
      "helper/views.py": `import json
from django.http import HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from .llm import complete

def page(request):
    return HttpResponse("A page.")

@csrf_exempt
def respond(request):
    data = json.loads(request.body)
    return JsonResponse({"response": complete(data.get("messages", []))})
`,
    },
    service: {
      command: "python3 manage.py runserver --noreload {{port}}",
      url: url("/api/respond/"),
      body: { messages: "{{messages}}" },
      output: "response",
    },
  },
  LangServe: {
    files: {
      "requirements.txt": "langserve[server]\nlangchain-openai\n",
      "app/server.py": `from fastapi import FastAPI
from langchain_core.output_parsers import StrOutputParser
from langchain_openai import ChatOpenAI
from langserve import add_routes

app = FastAPI()
add_routes(
    app,
    ChatOpenAI(model="gpt-4o-mini") | StrOutputParser(),
    path="/support",
)
`,
    },
    service: {
      command: "python3 -m uvicorn server:app --app-dir app --port {{port}}",
      url: url("/support/invoke"),
      output: "output",
    },
  },
};
