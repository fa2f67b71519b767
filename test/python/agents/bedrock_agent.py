"""Asks Bedrock at the endpoint of a variable, and then at each that is given. usage: bedrock_agent.py [ENDPOINT...]"""

import sys

import boto3
from shop_model import ask_model

ask_model()
for endpoint in [None, *sys.argv[1:]]:
    bedrock = boto3.client("bedrock-runtime", endpoint_url=endpoint, region_name="us-east-1")
    # The colon in a model's id is escaped in the path, and escaped again in what is signed.
    answer = bedrock.converse(modelId="amazon.nova-lite-v1:0", messages=[{"role": "user", "content": [{"text": "Hello."}]}])
    print(answer["output"]["message"]["content"][0]["text"])
